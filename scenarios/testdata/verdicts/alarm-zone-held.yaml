apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: alarm-zone-held
description: >
  A later release holds a node, so its zone goes before one that sorts first.
seed: 823754125383
duration: 8m
cluster:
  nodes:
    - {name: east, count: 1, labels: {role: member, topology.kubernetes.io/zone: east}}
    - {name: west, count: 2, labels: {role: member, topology.kubernetes.io/zone: west}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        maxUnavailable: 3
        nodeSelector: {matchLabels: {role: member}}
        topologyKey: topology.kubernetes.io/zone
  - at: 0s
    patch:
      kind: Node
      name: west-0
      merge:
        metadata:
          annotations:
            quorate.dev/cordoned-by: kernel
            quorate.dev/work: '{"v":99,"rollout":"kernel","revision":1,"stage":"Interrupting","announced":true}'
            state.quorate.dev/kernel: '{"v":99,"unfinished":true}'
          labels: {quorate.dev/held-by: kernel}
        spec: {}
