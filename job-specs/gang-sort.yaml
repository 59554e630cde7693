# A gang sorts numbers that no member sees all of. Neighbours trade blocks between barriers (odd-even merge-split).
# Every member needs a slot at the same time. On a cluster, SHARED must be a folder that all workers mount.
#
#   lockstep run job-specs/gang-sort.yaml --slots 4 -p MEMBERS=4
name: gang-sort
params:
  MEMBERS: 2
  SHARED: /tmp
phases:
  - name: scratch
    run: mktemp -d "$SHARED/gang-sort.XXXXXX" >> "$LOCKSTEP_OUTPUT"

  - name: sort
    count: $MEMBERS
    gang: true
    wait_timeout: 1m
    inputs: [scratch]
    run: |
      cd "$(< "$LOCKSTEP_INPUTS/scratch")"
      me=$LOCKSTEP_INDEX
      for i in {1..8}; do echo $(( (me * 8 + i) * 7919 % 1009 )); done | sort -n > "block-$me"

      for (( round = 0; round < LOCKSTEP_COUNT; round++ )); do
        partner=$(( (me + round) % 2 == 0 ? me + 1 : me - 1 ))
        lockstep barrier # all have written
        if (( partner < 0 || partner == LOCKSTEP_COUNT )); then
          mine=$(< "block-$me")
        else
          half=$(( me < partner ? 1 : 9 ))
          mine=$(sort -nm "block-$me" "block-$partner" | sed -n "$half,$(( half + 7 ))p")
        fi
        lockstep barrier # all have read
        echo "$mine" > "block-$me"
        echo "$(( round + 1 ))/$LOCKSTEP_COUNT rounds" >> "$LOCKSTEP_PROGRESS"
      done
      paste -sd ' ' "block-$me" >> "$LOCKSTEP_OUTPUT"

  - name: clean
    when: always
    items_from: scratch # no task if `scratch` never ran
    run: rm -r "$ITEM"
