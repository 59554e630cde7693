# promtool test rules deploy/prometheus/alerts-test.yaml
rule_files: [alerts.yaml]

tests:
  - name: a busy cluster raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="lockstep"}', values: 1x60}
      - {series: lockstep_healthy, values: 1x60}
      - {series: 'lockstep_leader{instance="a"}', values: 1x60}
      - {series: 'lockstep_leader{instance="b"}', values: 0x60}
      - {series: 'lockstep_tasks_total{outcome="lost"}', values: 0x50 2x10}
      - {series: lockstep_tasks_queued, values: 500x60}
      - {series: lockstep_slots_used, values: 4x60}
      - {series: lockstep_store_bytes, values: 1000000x60}
      - {series: lockstep_coordinator_stalled_seconds, values: 0x57 90 0 5}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="lockstep"}', values: 0x60}
      - {series: lockstep_healthy, values: 0x60}
      - {series: lockstep_leader, values: 0x60}
      - {series: 'lockstep_tasks_total{outcome="lost"}', values: 0+1x60}
      - {series: lockstep_tasks_queued, values: 500x60}
      - {series: lockstep_slots_used, values: 0x60}
      - {series: lockstep_store_bytes, values: 260000000x60}
      - {series: lockstep_coordinator_stalled_seconds, values: 0x57 60+60x2}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="LockstepAgentDown"}', value: 1}
          - {labels: '{alertname="LockstepAgentUnhealthy"}', value: 1}
          - {labels: '{alertname="LockstepNoCoordinator"}', value: 1}
          - {labels: '{alertname="LockstepCoordinatorStalled"}', value: 1}
          - {labels: '{alertname="LockstepTasksLost"}', value: 1}
          - {labels: '{alertname="LockstepQueueStuck"}', value: 1}
          - {labels: '{alertname="LockstepStoreNearlyFull"}', value: 1}

  - name: only a schedule that is overdue alerts, whether or not it has ever run
    interval: 1m
    input_series:
      - {series: 'lockstep_job_due_timestamp_seconds{name="never-ran"}', values: 60x180}
      - {series: 'lockstep_job_due_timestamp_seconds{name="failing"}', values: 60x180}
      - {series: 'lockstep_job_last_duration_seconds{name="failing"}', values: 30x180}
      - {series: 'lockstep_job_due_timestamp_seconds{name="long"}', values: 60x180}
      - {series: 'lockstep_job_last_duration_seconds{name="long"}', values: 18000x180}
      - {series: 'lockstep_job_due_timestamp_seconds{name="weekly"}', values: 600000x180}
    promql_expr_test:
      - expr: count by (name) (ALERTS{alertname="LockstepJobHasNotSucceededInTime", alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - {labels: '{name="never-ran"}', value: 1}
          - {labels: '{name="failing"}', value: 1}
