apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: canary-in-each-round
description: >
  A rollout with repeatInterval, a canary and no skipIf meets a bad kernel in its second round. Only the
  canary gets it.
duration: 6h
cluster:
  nodes:
    - {name: worker, count: 10, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        canary: 1
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 3
        nodeSelector: {matchLabels: {role: worker}}
        repeatInterval: 2h
        soak: 3m
  - at: 1h
    badReboot: {mode: DiesLater, delay: 1m40s}
expect:
  - never:
      kind: NodeRollout
      name: os
      cel: object.status.failedNodes > 1
