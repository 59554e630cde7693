schedule: {cron: "*/3 * * * * *", overlap: queue}
phases:
  - name: tick
    run: echo "$LOCKSTEP_SCHEDULED_AT $LOCKSTEP_JOB" >>ticks.journal
