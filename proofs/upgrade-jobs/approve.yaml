phases:
  - name: after
    pause_before: true
    run: echo approved >>approve.journal
