apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: bad-kernel-dies-late
description: >
  Each node comes back from its reboot, is finished, and dies for good 30 s later. The first death
  counts as a failure, and the rollout stops with no more than two nodes lost.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 6, labels: {role: worker}}
steps:
  - at: 0s
    badReboot: {mode: DiesLater, delay: 30s}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 1
        maxFailures: 1
expect:
  - always:
      kind: Node
      cel: >
        size(objects.filter(n, !n.status.?conditions.orValue([]).exists(c, c.type == "Ready" &&
        c.status == "True"))) <= 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "TooManyFailures")
  - atEnd:
      kind: NodeRolloutRevision
      name: kernel-1
      cel: object.status.failedNodes.exists(f, f.node == "worker-0" && f.reason == "NodeLost")
catches:
  - {controller: trusts-finished-nodes, invariant: StopsOnFailures}
