apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: repairs-by-eviction
description: >
  Every member of a StatefulSet reads unready for eight minutes, and maxUnavailable allows every node at
  once. An evicted member is on no node, and counts as disturbed until the node that it left is
  uncordoned.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
steps:
  - at: 0s
    failPods: {namespace: data, selector: {app: zk}, mode: NotReady, for: 8m}
  - at: 70s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 3
expect:
  - always:
      kind: Pod
      namespace: data
      cel: >
        size(objects.filter(p, has(p.spec.nodeName) && !has(p.metadata.deletionTimestamp))) >= 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
