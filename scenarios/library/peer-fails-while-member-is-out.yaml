apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: peer-fails-while-member-is-out
description: >
  A budget blocks a drain, the member that left meanwhile can run on no other node, and then a second
  member fails. The cordon is all that keeps the quorum from its majority, so it is lifted at once.
duration: 22m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: db, namespace: apps, labels: {app: db}}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db, namespace: apps}
      spec:
        minAvailable: 0
        selector: {matchLabels: {app: db}}
steps:
  - at: 0s
    pdbStall: {namespace: apps, name: db, for: 10m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        drain: {force: true}
  - at: 3m
    failPods: {namespace: data, node: worker-2, mode: NotReady, for: 6m}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-0" && w.reason ==
        "InstallerPreconditionNotMet")
    within: 4m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
