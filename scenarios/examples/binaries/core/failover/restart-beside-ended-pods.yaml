apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: restart-beside-ended-pods
description: A graceful shutdown leaves ended pods of the operator behind. A later rolling restart does not wait for them.
seed: 938541426515
duration: 46m
timing: {podStart: 200ms, podRun: 45s, reboot: 25s, shutdownGracePeriod: 30s}
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
steps:
  - at: 9m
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
