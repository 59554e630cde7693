# Task 1 fails until the job is mended.
phases:
  - name: each
    count: 3
    fail_fast: false
    run: |
      echo "$LOCKSTEP_INDEX" >>"$LOCKSTEP_JOB.journal"
      [[ $LOCKSTEP_INDEX != 1 || -e $LOCKSTEP_JOB.mended ]] || exit 1
      echo "$LOCKSTEP_INDEX" >>"$LOCKSTEP_OUTPUT"
