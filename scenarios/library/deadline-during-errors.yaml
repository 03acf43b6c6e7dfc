apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: deadline-during-errors
description: >
  Every call about a ConfigMap fails for five minutes. Backing off from those errors must not make the
  two-minute deadline show late, and the rollout is still Complete once it succeeds.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    apiFault: {kind: ConfigMap, error: ServerError, for: 5m}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        progressDeadline: 2m
expect:
  - eventually:
      kind: NodeRolloutRevision
      name: driver-1
      cel: object.status.conditions.exists(c, c.reason == "ProgressDeadlineExceeded")
    within: 2m6s
  - atEnd:
      kind: NodeRollout
      name: driver
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
  - atEnd:
      kind: NodeRolloutRevision
      name: driver-1
      cel: object.status.conditions.exists(c, c.type == "Succeeded" && c.status == "True")
catches:
  - {controller: uncapped-backoff, invariant: DeadlineReported}
