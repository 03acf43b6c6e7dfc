apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-quiescence-c17ead
description: 'Quiescence: keeps writing Node. Found in run 17130 of fuzz core, seed 10404.'
controller: core
seed: 594812288684
duration: 21m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 2, maxUnavailable: 1, statefulSetOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        interrupt: {type: Reboot}
        maxUnavailable: 2
        nodeSelector: {matchLabels: {role: member}}
        repeatInterval: 10m0s
        soak: 3m20s
        windows:
          - {days: [Sat], end: '00:05', start: '00:03'}
