apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-withinwindows-fc0375
description: 'WithinWindows: went on outside the windows. Found in run 5063 of fuzz core, seed 10505.'
controller: core
seed: 84605015095
duration: 17m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
        windows:
          - {days: [Friday], end: '00:02', start: '23:00'}
  - at: 0s
    autoscaler: {node: node-0, replaceAfter: 30s, for: 7m}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.status.phase == "Running")
    after: 8s
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {installer: {env: null, image: 'example.test/kernel-installer:v3'}}}
