rule_files: [../recording.yml, ../alerts.yml]
group_eval_order: [dsh-watcher-recording, dsh-watcher-servers, dsh-watcher-agent]
tests:
  - name: a laptop that falls asleep in trouble shows as stale and raises no alert
    interval: 1m
    input_series:
      - {series: 'push_time_seconds{job="dsh-watcher", instance="laptop"}', values: 0+60x3 180x40}
      - {series: 'dsh_watcher_push_interval_seconds{job="dsh-watcher", instance="laptop", team="red"}', values: 60x44}
      - {series: 'dsh_watcher_invalid_files{job="dsh-watcher", instance="laptop", team="red"}', values: 1x44}
      - {series: 'dsh_watcher_source_up{job="dsh-watcher", instance="laptop", team="red"}', values: 0x44}
      - {series: 'dsh_watcher_worker_up{job="dsh-watcher", instance="laptop", team="red", flow="usage"}', values: 0x44}
      - series: 'dsh_watcher_unreadable_logs{job="dsh-watcher", instance="laptop", team="red", reason="corrupt"}'
        values: 1x44
      - series: 'dsh_mcp_server_state{job="dsh-watcher", instance="laptop", team="red", server="wiki", state="failed"}'
        values: 1x44
    promql_expr_test:
      - expr: instance:dsh_watcher_current:bool + 0
        eval_time: 5m
        exp_samples: [{labels: '{job="dsh-watcher", instance="laptop", team="red"}', value: 1}]
      - expr: instance:dsh_watcher_current:bool + 0
        eval_time: 8m
        exp_samples: [{labels: '{job="dsh-watcher", instance="laptop", team="red"}', value: 0}]
      - expr: instance:dsh_watcher_push_age:seconds + 0
        eval_time: 33m
        exp_samples: [{labels: '{job="dsh-watcher", instance="laptop"}', value: 1800}]
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 40m, exp_samples: []}

  - name: a laptop that wakes has time to sync before its source counts as stale
    interval: 1m
    input_series:
      - {series: 'push_time_seconds{job="dsh-watcher", instance="laptop"}', values: 0x29 1800+60x20}
      - {series: 'dsh_watcher_push_interval_seconds{job="dsh-watcher", instance="laptop"}', values: 60x50}
      - {series: 'dsh_watcher_source_interval_seconds{job="dsh-watcher", instance="laptop"}', values: 60x50}
      - {series: 'dsh_watcher_source_age_seconds{job="dsh-watcher", instance="laptop"}', values: 9x29 1809+60x2 9x17}
    promql_expr_test:
      - expr: instance:dsh_watcher_current:bool + 0
        eval_time: 31m
        exp_samples: [{labels: '{job="dsh-watcher", instance="laptop"}', value: 1}]
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[50m])', eval_time: 50m, exp_samples: []}

  - name: a machine that pushes seldom is current in between, and its alerts keep its labels
    interval: 1m
    input_series:
      - {series: 'push_time_seconds{job="dsh-watcher", instance="laptop"}', values: 0x14 900x14}
      - {series: 'dsh_watcher_push_interval_seconds{job="dsh-watcher", instance="laptop", team="red"}', values: 900x29}
      - {series: 'dsh_watcher_invalid_files{job="dsh-watcher", instance="laptop", team="red"}', values: 1x29}
    alert_rule_test:
      - alertname: DshDesiredStateInvalid
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: dsh-watcher, instance: laptop, team: red, severity: warning}
            exp_annotations:
              summary: Desired state is invalid on laptop
              description: The last good content is in force. `dsh-watcher validate` names the line.
