apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-harmstopsearly-148454
description: 'HarmStopsEarly: a change that breaks nodes goes on. Found in run 15715 of fuzz core, seed 105.'
controller: core
seed: 636150413125
duration: 27m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 1, maxUnavailable: 1, statefulSetOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {}
  - at: 0s
    badReboot: {node: node-0, mode: DiesLater, delay: 5s, for: 7m}
  - when:
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
    autoscaler: {notReadyFor: 10s, notice: 1m30s, replaceAfter: 2m, for: 7m}
