apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: replacement-pod
description: >
  A drained member comes back under the same name on a spare node, while the operator sees
  pods late. The replacement must not be evicted in its place.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 4, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
steps:
  - at: 0s
    informerLag: {kind: Pod, delay: 1m, for: 5m}
  - at: 5s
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
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 4
catches:
  - {controller: evicts-by-name, invariant: DrainBeforeReboot}
