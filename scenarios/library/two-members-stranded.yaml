apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: two-members-stranded
description: >
  A budget blocks a drain for a quarter of an hour, and the members of two quorums that left meanwhile can
  run on no other node. The node takes them back. Once the other pod has gone, neither waits for the other
  to leave first.
duration: 35m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
    - {name: kafka, namespace: data, members: 3, statefulSetOn: {role: worker}}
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
    pdbStall: {namespace: apps, name: db, for: 15m}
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
expect:
  - eventually:
      kind: Node
      name: worker-0
      cel: >
        object.metadata.annotations["state.quorate.dev/kernel"].contains("stranded") &&
        !object.spec.?unschedulable.orValue(false)
    within: 14m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
