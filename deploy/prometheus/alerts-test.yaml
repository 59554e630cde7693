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
