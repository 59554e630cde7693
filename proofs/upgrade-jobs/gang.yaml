phases:
  - name: loop
    repeat: 10000
    until: check
    phases:
      - name: meet
        gang: true
        count: 2
        per_worker: 1
        run: |
          lockstep barrier
          sleep 1
          lockstep barrier
          echo "$LOCKSTEP_ROUND $LOCKSTEP_INDEX" >>gang.journal
      - name: check
        run: |
          echo $((LOCKSTEP_ROUND + 1)) >>"$LOCKSTEP_OUTPUT"
          if [[ -e finish ]]; then echo done >>"$LOCKSTEP_OUTPUT"; fi
