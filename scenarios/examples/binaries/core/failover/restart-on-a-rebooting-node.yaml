apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: restart-on-a-rebooting-node
description: The operator reboots its only node twice during its own rolling restart, which is slow for that reason alone.
seed: 224523515708
duration: 24m
timing: {podStart: 200ms, podStop: 25s, reboot: 2m30s, shutdownGracePeriod: 30s}
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
steps:
  - afterWrite: 30
    upgradeController: {}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
