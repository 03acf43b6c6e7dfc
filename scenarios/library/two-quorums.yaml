apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: two-quorums
description: >
  Every node hosts an etcd member and a ZooKeeper member, and maxUnavailable would allow all three at
  once. The quorums allow one, and none while a ZooKeeper member is down elsewhere.
duration: 30m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: etcd}}
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: etcd}}
steps:
  - at: 0s
    failPods: {namespace: data, node: cp-2, mode: NotReady, for: 5m}
  - at: 10s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 100%
expect:
  - always:
      kind: Node
      cel: size(objects.filter(n, n.spec.?unschedulable.orValue(false))) <= 1
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
