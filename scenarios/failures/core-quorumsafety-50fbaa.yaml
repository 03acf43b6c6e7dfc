apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-quorumsafety-50fbaa
description: 'QuorumSafety: ordered an interrupt without a quorum to spare. Found in run 322 of fuzz core, seed 102.'
controller: core
seed: 639676552350
duration: 53m
cluster:
  nodes:
    - {name: east, count: 1, labels: {role: member, topology.kubernetes.io/zone: east}}
    - {name: west, count: 2, labels: {role: member, topology.kubernetes.io/zone: west}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {services: [kubelet], type: RestartServices}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    patch:
      kind: Node
      name: east-0
      merge: {metadata: {annotations: {state.quorate.dev/kernel: '{"v":99,"unfinished":true}'}}}
