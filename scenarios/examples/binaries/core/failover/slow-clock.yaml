apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: slow-clock
description: >
  The clock of the operator's node is five minutes behind. A member's machine died 30 s before the rollout,
  which waits for it, and then finishes as it would with a true clock.
duration: 30m
timing: {reboot: 3m}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - {at: 0s, clockSkew: {node: worker-0, behind: 5m}}
  - {at: 0s, clockSkew: {node: worker-1, behind: 5m}}
  - {at: 0s, rebootNode: {node: worker-2, down: 8m}}
  - at: 30s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - atEnd: {kind: NodeRollout, name: kernel, cel: object.status.phase == "Complete"}
