apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: alarm-member-just-back
description: >
  A node goes first because its member was down, though that member has just become ready again.
seed: 865391399281
duration: 12m
timing: {podStart: 200ms, podRun: 45s, podStop: 25s, reboot: 25s}
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 2, maxUnavailable: 1, statefulSetOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    rebootNode: {node: node-2, announce: 1m30s, down: 2m30s}
