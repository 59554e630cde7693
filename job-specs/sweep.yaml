# A parameter sweep: train briefly with every combination, pick the best, and train that one to the end.
#
#   lockstep run job-specs/sweep.yaml
name: sweep
files: [scripts/fit.awk, data/points.txt] # shipped to the workers
env:
  LC_ALL: C # numbers have a decimal point, whatever the worker's locale
phases:
  - name: try
    matrix:
      RATE: [0.001, 0.01, 0.03]
      MOMENTUM: [0, 0.5, 0.9]
    run: |
      fit=$(awk -v rate="$RATE" -v momentum="$MOMENTUM" -v steps=100 -f scripts/fit.awk data/points.txt)
      echo "${fit%% *} $RATE $MOMENTUM" >> "$LOCKSTEP_OUTPUT"

  - name: pick
    inputs: [try]
    run: sort -g "$LOCKSTEP_INPUTS/try" | awk 'NR == 1 { print $2, $3 }' >> "$LOCKSTEP_OUTPUT"

  - name: train
    items_from: pick
    run: |
      read -r rate momentum <<< "$ITEM"
      fit=$(awk -v rate="$rate" -v momentum="$momentum" -v steps=3000 -f scripts/fit.awk data/points.txt)
      read -r error slope intercept <<< "$fit"
      echo "rate=$rate momentum=$momentum error=$error slope=$slope intercept=$intercept" >> "$LOCKSTEP_OUTPUT"
