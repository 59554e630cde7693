# Slow until the file "finish" exists.
phases:
  - name: each
    count: 1000
    parallel: 2
    run: |
      exec 9>"batch.$LOCKSTEP_INDEX.lock"
      flock --nonblock 9 || echo "$LOCKSTEP_INDEX" >>overlaps
      [[ -e finish ]] || sleep 2
      echo "$LOCKSTEP_INDEX" >>batch.journal
      echo "$LOCKSTEP_INDEX" >>"$LOCKSTEP_OUTPUT"
