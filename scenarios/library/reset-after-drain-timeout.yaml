apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: reset-after-drain-timeout
description: >
  A drain times out behind a budget, which later allows evictions. The node waits until an administrator
  resets it, and the drain then starts afresh.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
  objects:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: zk-budget, namespace: data}
      spec:
        maxUnavailable: 1
        selector: {matchLabels: {app: zk}}
steps:
  - at: 0s
    pdbStall: {namespace: data, name: zk-budget, for: 90s}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        drain: {timeout: 1m}
  - at: 8m
    patch:
      kind: Node
      name: worker-0
      merge: {metadata: {annotations: {quorate.dev/reset: "true"}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "DrainTimeout")
    within: 1m10s
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
