apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: member-leaves-just-before-timeout
description: >
  A member's own budget lets it go only shortly before the drain times out on another pod, and it
  can run on no other node. The node is uncordoned for it at the timeout, and does not wait for an
  administrator.
duration: 20m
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
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: zk, namespace: data}
      spec:
        maxUnavailable: 1
        selector: {matchLabels: {app: zk}}
steps:
  - at: 0s
    pdbStall: {namespace: apps, name: db, for: 1h}
  - at: 0s
    pdbStall: {namespace: data, name: zk, for: 3m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        drain: {force: true, timeout: 4m}
expect:
  - eventually:
      kind: Node
      name: worker-0
      cel: >
        object.metadata.annotations["state.quorate.dev/kernel"].contains("stranded") &&
        !object.spec.?unschedulable.orValue(false)
    within: 4m30s
  - atEnd:
      kind: Quorum
      namespace: data
      name: zk
      cel: object.status.availableMembers == 3
