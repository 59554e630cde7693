# Each round adds one to the output of the round before.
phases:
  - name: loop
    repeat: 10000
    until: check
    phases:
      - name: count
        inputs: [count]
        run: |
          last=$(<"$LOCKSTEP_INPUTS/count")
          sleep 1
          echo "${last:-0}" >>rounds.journal
          echo $((last + 1)) >>"$LOCKSTEP_OUTPUT"
      - name: check
        run: if [[ -e finish ]]; then echo done >>"$LOCKSTEP_OUTPUT"; fi
