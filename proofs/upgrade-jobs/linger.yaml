schedule: {cron: "@yearly"}
phases:
  - name: late
    linger: 1m
    run: (sleep 4; echo late >>linger.journal) &
