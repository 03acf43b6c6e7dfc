apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: peer-died-30s-ago
description: >
  A member's machine died 20 s before the rollout, and its Node still reads Ready. Its heartbeat
  has stopped, so no second member is rebooted until it is back.
duration: 30m
timing: {reboot: 3m}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    rebootNode: {node: worker-2, down: 8m}
  - at: 20s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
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
  - {controller: ignores-heartbeats, invariant: QuorumSafety}
