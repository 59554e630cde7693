# Two branches that run side by side, one of them on a condition, and a phase that joins them.
#
#   lockstep run job-specs/diamond.yaml                 # both branches
#   lockstep run job-specs/diamond.yaml -p ABOVE=99999  # `review` is skipped
name: diamond
params:
  ABOVE: 15000 # cents
files: [data/orders.csv]
phases:
  - name: large
    run: awk -F, 'NR > 1 && $3 > ENVIRON["ABOVE"] + 0' data/orders.csv >> "$LOCKSTEP_OUTPUT"

  - name: count
    inputs: [large]
    run: awk 'END { print NR " orders above " ENVIRON["ABOVE"] }' "$LOCKSTEP_INPUTS/large" >> "$LOCKSTEP_OUTPUT"

  - name: review
    needs: [large] # not `count`, so the two run side by side
    if: large # only if it wrote a line
    inputs: [large]
    run: awk -F, '{ print "review order " $1 }' "$LOCKSTEP_INPUTS/large" >> "$LOCKSTEP_OUTPUT"

  # A skipped phase holds nothing back, and its output is empty.
  - name: report
    needs: [count, review]
    inputs: [count, review]
    run: cat "$LOCKSTEP_INPUTS/count" "$LOCKSTEP_INPUTS/review" >> "$LOCKSTEP_OUTPUT"
