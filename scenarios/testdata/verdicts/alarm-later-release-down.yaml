apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: alarm-later-release-down
description: >
  A later release holds a node that is down and no longer selected. It may not be given back.
seed: 360983402371
duration: 12m
timing: {podStart: 200ms, podStop: 500ms, reboot: 5s}
cluster:
  nodes:
    - {name: east, count: 1, labels: {role: member, topology.kubernetes.io/zone: east}}
    - {name: west, count: 1, labels: {role: member, topology.kubernetes.io/zone: west}}
  quorums:
    - {name: etcd, namespace: etcd, members: 2, staticOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {env: [{name: FAIL_ON, value: '*-[02]'}], image: 'example.test/kernel-installer:v1'}
        nodeSelector: {matchLabels: {topology.kubernetes.io/zone: west}}
  - at: 0s
    patch:
      kind: Node
      name: east-0
      merge:
        metadata:
          annotations:
            quorate.dev/cordoned-by: kernel
            quorate.dev/work: '{"v":99,"rollout":"kernel","revision":1,"stage":"Interrupting","announced":true}'
            state.quorate.dev/kernel: '{"v":99,"unfinished":true}'
          labels: {quorate.dev/held-by: kernel}
        spec: {}
  - at: 0s
    rebootNode: {node: east-0, down: 7m}
