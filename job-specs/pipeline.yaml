# Each region goes through three stages at its own pace, so a slow one holds up no other.
#
#   lockstep run job-specs/pipeline.yaml --slots 4
name: pipeline
files: [data/orders.csv]
phases:
  - name: extract
    items: [north, south, east, west]
    run: |
      if [[ $ITEM == north ]]; then sleep 0.5; fi # simulates a slow source
      awk -F, '$2 == ENVIRON["ITEM"]' data/orders.csv >> "$LOCKSTEP_OUTPUT"

  # With `follows`, the input is the output of this region's task alone.
  - name: sum
    follows: extract
    inputs: [extract]
    run: awk -F, '{ sum += $3 } END { print sum + 0 }' "$LOCKSTEP_INPUTS/extract" >> "$LOCKSTEP_OUTPUT"

  - name: label
    follows: sum
    inputs: [sum]
    run: echo "$ITEM $(< "$LOCKSTEP_INPUTS/sum")" >> "$LOCKSTEP_OUTPUT"

  # Without `needs` or `follows`, a phase waits for everything above it.
  - name: rank
    inputs: [label]
    run: sort -k2,2nr "$LOCKSTEP_INPUTS/label" >> "$LOCKSTEP_OUTPUT"
