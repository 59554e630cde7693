phases:
  - name: there
    labels: {frozen: "yes"}
    run: echo ran >>only-frozen.journal
