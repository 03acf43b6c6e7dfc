apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: unready-all-reboot
description: >
  Every member reads unready for 20 s, as when a probe fails briefly, and maxUnavailable would allow all
  three nodes. None of them counts as already down, and the nodes go one at a time.
duration: 25m
timing: {reboot: 3m}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    failPods: {namespace: etcd, selector: {app: etcd}, mode: NotReady, for: 20s}
  - at: 2s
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
      kind: Node
      cel: >
        size(objects.filter(n, !n.status.?conditions.orValue([]).exists(c, c.type == "Ready" &&
        c.status == "True"))) <= 1
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: repairs-all-at-once, invariant: QuorumSafety}
