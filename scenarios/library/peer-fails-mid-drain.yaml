apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: peer-fails-mid-drain
description: >
  A second node dies while the first waits on a budget. The operator gives the first back
  instead of waiting cordoned, and returns to it once the quorum is whole.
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
    pdbStall: {namespace: data, name: zk-budget, for: 2m}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
  - at: 20s
    rebootNode: {node: worker-2, down: 4m}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" &&
        object.status.conditions.exists(c, c.message.contains("quorum data/zk"))
    within: 3m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
