# Run by `make test-alerts`, which takes rules.yaml from alerts.yaml. Samples are a minute apart.
rule_files: [rules.yaml]
tests:
  - name: a healthy rollout raises nothing, though it refuses nodes all the time
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="quorate-operator", pod="a"}', values: 1x180}
      - {series: 'leader_election_master_status{name="quorate-operator", pod="b"}', values: 0x180}
      # Each node takes an hour.
      - {series: 'quorate_precondition_refusals_total{rollout="slow"}', values: 0+4x180}
      - {series: 'quorate_rollout_nodes{rollout="slow", phase="working"}', values: 1x180}
      - {series: 'quorate_rollout_nodes{rollout="slow", phase="updated"}', values: 0x59 1x59 2x60}
      - {series: 'quorate_rollout_nodes{rollout="slow", phase="failed"}', values: 0x180}
      - {series: 'quorate_rollout_phase{rollout="slow", phase="Blocked"}', values: 0x180}
      - {series: 'quorate_oldest_hold_start_timestamp_seconds{rollout="slow"}', values: 0x59 3600x59 7200x60}
      - {series: 'quorate_deadline_exceeded{rollout="slow"}', values: 0x180}
      - {series: 'quorate_config_deferred{rollout="slow"}', values: 1x60 0x120}
      # Each node is done between two scrapes.
      - {series: 'quorate_precondition_refusals_total{rollout="quick"}', values: 0+4x180}
      - {series: 'quorate_rollout_nodes{rollout="quick", phase="working"}', values: 0x180}
      - {series: 'quorate_rollout_nodes{rollout="quick", phase="updated"}', values: 0+1x180}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[3h])', eval_time: 3h, exp_samples: []}

  - name: no replica leads
    interval: 1m
    input_series:
      - {series: 'leader_election_master_status{name="quorate-operator"}', values: 1x9 0x20}
    alert_rule_test:
      - {alertname: QuorateHasNoLeader, eval_time: 14m}
      - alertname: QuorateHasNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No Quorate operator is leading, so the nodes that it has cordoned stay cordoned."}

  - name: nodes have failed
    interval: 1m
    input_series:
      - {series: 'quorate_rollout_nodes{rollout="kernel", phase="failed"}', values: 2x20}
    alert_rule_test:
      - {alertname: QuorateNodeFailed, eval_time: 9m}
      - alertname: QuorateNodeFailed
        eval_time: 10m
        exp_alerts:
          - exp_labels: &kernel {severity: warning, rollout: kernel}
            exp_annotations: {summary: Rollout kernel holds 2 failed nodes., description: &status Run kubectl quorate status kernel}

  - name: a blocked rollout matters only if it holds a node
    interval: 1m
    input_series:
      - {series: 'quorate_rollout_nodes{rollout="kernel", phase="working"}', values: 2x70}
      - {series: 'quorate_rollout_phase{rollout="kernel", phase="Blocked"}', values: 1x70}
      - {series: 'quorate_rollout_nodes{rollout="idle", phase="working"}', values: 0x70}
      - {series: 'quorate_rollout_phase{rollout="idle", phase="Blocked"}', values: 1x70}
    alert_rule_test:
      - {alertname: QuorateNodeStuck, eval_time: 59m}
      - alertname: QuorateNodeStuck
        eval_time: 1h
        exp_alerts:
          - exp_labels: *kernel
            exp_annotations: {summary: Rollout kernel has been blocked for an hour while it holds 2 nodes., description: *status}

  - name: a node is held for hours, across a change of leader, and is then given back
    interval: 1m
    input_series:
      - {series: 'quorate_oldest_hold_start_timestamp_seconds{rollout="kernel", pod="a"}', values: 0x100 stale}
      - {series: 'quorate_oldest_hold_start_timestamp_seconds{rollout="kernel", pod="b"}', values: _x102 0x48 stale}
    alert_rule_test:
      - {alertname: QuorateNodeHeldTooLong, eval_time: 2h}
      - alertname: QuorateNodeHeldTooLong
        eval_time: 2h1m
        exp_alerts:
          - exp_labels: *kernel
            exp_annotations: {summary: Rollout kernel has held a node for 2h 1m 0s., description: *status}
      - {alertname: QuorateNodeHeldTooLong, eval_time: 2h32m}

  - name: a deadline is missed
    interval: 1m
    input_series:
      - {series: 'quorate_deadline_exceeded{rollout="kernel"}', values: 0 1}
    alert_rule_test:
      - {alertname: QuorateDeadlineExceeded, eval_time: 0m}
      - alertname: QuorateDeadlineExceeded
        eval_time: 1m
        exp_alerts:
          - exp_labels: *kernel
            exp_annotations: {summary: Rollout kernel has missed its progress deadline., description: *status}

  - name: a quorum lets no node start, while another rollout goes on
    interval: 1m
    input_series:
      - {series: 'quorate_precondition_refusals_total{rollout="kernel"}', values: 0+4x40}
      - {series: 'quorate_rollout_nodes{rollout="kernel", phase="working"}', values: 0x40}
      - {series: 'quorate_rollout_nodes{rollout="kernel", phase="updated"}', values: 1x40}
      - {series: 'quorate_rollout_nodes{rollout="other", phase="working"}', values: 1x40}
    alert_rule_test:
      - {alertname: QuoratePreconditionKeepsRefusing, eval_time: 30m}
      - alertname: QuoratePreconditionKeepsRefusing
        eval_time: 31m
        exp_alerts:
          - exp_labels: *kernel
            exp_annotations:
              summary: Rollout kernel has waited half an hour for a quorum to have a member to spare.
              description: Run kubectl get quorums --all-namespaces

  - name: a ConfigMap stays deferred
    interval: 1m
    input_series:
      - {series: 'quorate_config_deferred{rollout="kernel"}', values: 1x80}
    alert_rule_test:
      - {alertname: QuorateConfigDeferred, eval_time: 74m}
      - alertname: QuorateConfigDeferred
        eval_time: 75m
        exp_alerts:
          - exp_labels: *kernel
            exp_annotations: {summary: The ConfigMap of rollout kernel still differs from its spec., description: *status}
