# k-means as a loop of map and reduce. Centres and partial sums travel as outputs, so hosts share no files.
#
#   lockstep run job-specs/kmeans.yaml [-p K=4]
name: kmeans
params:
  K: 3
  SHARDS: 4
files: [data/points.txt]
env:
  LC_ALL: C # numbers have a decimal point, whatever the worker's locale
phases:
  - name: fit
    repeat: 30
    until: converged
    phases:
      # `move` has not run in the first round, so its file is empty and the first K points stand in.
      - name: centres
        inputs: [move]
        run: |
          cat "$LOCKSTEP_INPUTS/move" >> "$LOCKSTEP_OUTPUT"
          [[ -s $LOCKSTEP_OUTPUT ]] || head -n "$K" data/points.txt >> "$LOCKSTEP_OUTPUT"

      # Each shard adds up its points by their nearest centre.
      - name: assign
        count: $SHARDS
        inputs: [centres]
        run: |
          awk -v shard="$LOCKSTEP_INDEX" -v shards="$LOCKSTEP_COUNT" '
            function distance(c) { return ($1 - x[c]) ^ 2 + ($2 - y[c]) ^ 2 }
            NR == FNR { x[++k] = $1; y[k] = $2; next }
            FNR % shards == shard {
              best = 1
              for (c = 2; c <= k; c++) if (distance(c) < distance(best)) best = c
              n[best]++; sx[best] += $1; sy[best] += $2
            }
            END { for (c in n) printf "%d %d %f %f\n", c, n[c], sx[c], sy[c] }
          ' "$LOCKSTEP_INPUTS/centres" data/points.txt >> "$LOCKSTEP_OUTPUT"

      - name: move
        inputs: [assign]
        run: |
          awk '
            { n[$1] += $2; sx[$1] += $3; sy[$1] += $4 }
            END { for (c in n) printf "%.4f %.4f\n", sx[c] / n[c], sy[c] / n[c] }
          ' "$LOCKSTEP_INPUTS/assign" | sort -g >> "$LOCKSTEP_OUTPUT"

      # The line `done` ends the loop.
      - name: converged
        inputs: [centres, move]
        run: if cmp -s "$LOCKSTEP_INPUTS/centres" "$LOCKSTEP_INPUTS/move"; then echo done >> "$LOCKSTEP_OUTPUT"; fi

  - name: result
    inputs: [move]
    run: cat "$LOCKSTEP_INPUTS/move" >> "$LOCKSTEP_OUTPUT"
