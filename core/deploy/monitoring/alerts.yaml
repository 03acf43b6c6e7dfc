apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: quorate-operator
spec:
  groups:
    - name: quorate
      rules:
        - alert: QuorateHasNoLeader
          expr: absent(leader_election_master_status{name="quorate-operator"} == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No Quorate operator is leading, so the nodes that it has cordoned stay cordoned.
        - alert: QuorateNodeFailed
          expr: max by (rollout) (quorate_rollout_nodes{phase="failed"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Rollout {{ $labels.rollout }} holds {{ $value }} failed nodes.
            description: Run kubectl quorate status {{ $labels.rollout }}
        - alert: QuorateNodeStuck
          # A drain has no timeout by default. A rollout that only waits for a window holds no node.
          expr: max by (rollout) (quorate_rollout_nodes{phase="working"}) > 0 and max by (rollout) (quorate_rollout_phase{phase="Blocked"}) > 0
          for: 1h
          labels: {severity: warning}
          annotations:
            summary: Rollout {{ $labels.rollout }} has been blocked for an hour while it holds {{ $value }} nodes.
            description: Run kubectl quorate status {{ $labels.rollout }}
        - alert: QuorateNodeHeldTooLong
          # This fires whatever the reason. An installer may run for an hour by default, and a drain and a reboot come on top.
          expr: time() - min by (rollout) (quorate_oldest_hold_start_timestamp_seconds) > 2 * 3600
          labels: {severity: warning}
          annotations:
            summary: Rollout {{ $labels.rollout }} has held a node for {{ $value | humanizeDuration }}.
            description: Run kubectl quorate status {{ $labels.rollout }}
        - alert: QuorateDeadlineExceeded
          expr: max by (rollout) (quorate_deadline_exceeded) > 0
          labels: {severity: warning}
          annotations:
            summary: Rollout {{ $labels.rollout }} has missed its progress deadline.
            description: Run kubectl quorate status {{ $labels.rollout }}
        - alert: QuoratePreconditionKeepsRefusing
          # A healthy rollout refuses nodes all the time, while it works on their peers. Nodes that it holds have the alerts above.
          expr: >-
            sum by (rollout) (increase(quorate_precondition_refusals_total[5m])) > 0
            unless max by (rollout) (quorate_rollout_nodes{phase="working"}) > 0
            unless max by (rollout) (changes(quorate_rollout_nodes{phase="updated"}[5m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Rollout {{ $labels.rollout }} has waited half an hour for a quorum to have a member to spare.
            description: Run kubectl get quorums --all-namespaces
        - alert: QuorateConfigDeferred
          expr: max by (rollout) (quorate_config_deferred) > 0
          # An installer may hold the write up until its default timeout of an hour.
          for: 75m
          labels: {severity: warning}
          annotations:
            summary: The ConfigMap of rollout {{ $labels.rollout }} still differs from its spec.
            description: Run kubectl quorate status {{ $labels.rollout }}
