apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: archive-past-deadline
description: >
  An installer's image cannot be pulled, and its revision misses the deadline. An administrator archives
  the revision, so the operator must delete its pod and remove its cordon.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    failPods: {image: example.test/installer:v1, mode: NeverStart}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        progressDeadline: 2m
  - when:
      kind: NodeRolloutRevision
      name: driver-1
      cel: object.status.conditions.exists(c, c.reason == "ProgressDeadlineExceeded")
    after: 30s
    patch:
      kind: NodeRolloutRevision
      name: driver-1
      merge: {spec: {lifecycleState: Archived}}
expect:
  - eventually:
      kind: NodeRollout
      name: driver
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "ProgressDeadlineExceeded")
    within: 2m10s
  - atEnd:
      kind: Pod
      namespace: quorate-system
      cel: size(objects) == 0
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
catches:
  - {controller: drops-updates-past-deadline, invariant: RolloutCompletes}
