# For the agents of one cluster, scraped under the job name "lockstep".
groups:
  - name: lockstep
    rules:
      - alert: LockstepAgentDown
        expr: up{job="lockstep"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent at {{ $labels.instance }} does not answer."

      - alert: LockstepAgentUnhealthy
        expr: lockstep_healthy == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The agent at {{ $labels.instance }} takes no work. Its /healthz says why."

      - alert: LockstepNoCoordinator
        expr: absent(lockstep_leader == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No agent coordinates, so no job advances. ZooKeeper may have lost its majority.

      - alert: LockstepCoordinatorStalled
        expr: lockstep_coordinator_stalled_seconds > 60
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The coordinator at {{ $labels.instance }} hangs or keeps failing, so no job advances. Its log says why."

      - alert: LockstepTasksLost
        expr: sum(increase(lockstep_tasks_total{outcome="lost"}[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: Workers keep losing tasks. Look for restarts and cut connections in the agents' logs.

      - alert: LockstepQueueStuck
        expr: sum(lockstep_tasks_queued) > 0 and sum(lockstep_slots_used) == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Tasks wait while every slot is free. 'lockstep status JOB' says for what.

      # It allows two hours from the slot, and as long again as the last run took. It needs no change for a schedule's period.
      - alert: LockstepJobHasNotSucceededInTime
        expr: >-
          time() - max by (name) (max_over_time(lockstep_job_due_timestamp_seconds[2m])) > 2 * 3600 + (
            max by (name) (max_over_time(lockstep_job_last_duration_seconds[2m]))
            or 0 * max by (name) (max_over_time(lockstep_job_due_timestamp_seconds[2m])))
        labels: {severity: critical}
        annotations:
          summary: Scheduled job {{ $labels.name }} has not succeeded since its slot. See 'lockstep schedule list'.

      # 90% of the default --store-budget.
      - alert: LockstepStoreNearlyFull
        expr: max(lockstep_store_bytes) > 0.9 * 256 * 1024 * 1024
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Finished jobs are being deleted early, and live ones could get 'submit' refused.
