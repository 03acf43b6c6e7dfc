apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: wrong-clocks
description: >
  One member's node is five minutes behind and another's five ahead. Heartbeats and permits
  compare no clocks, so the rollout neither stalls nor takes two members at once.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    clockSkew: {node: worker-0, behind: 5m}
  - at: 0s
    clockSkew: {node: worker-1, ahead: 5m}
  - at: 30s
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
      namespace: etcd
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
