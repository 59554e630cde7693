phases:
  - name: hold
    run: |
      echo started >>"$LOCKSTEP_JOB.journal"
      until [[ -e finish ]]; do sleep 0.5; done
  - name: clean
    when: always
    run: echo cleaned >>"$LOCKSTEP_JOB.journal"
