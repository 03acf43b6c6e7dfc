apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: fast-clock
description: The operator starts on a node whose clock is two hours ahead. It takes the API server's time, and a soak lasts as long as it should.
seed: 480652313215
duration: 32m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 2
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        drain: {gracePeriod: 0s, ignoreDaemonSets: false, timeout: 20s}
        installer: {image: 'example.test/tuning-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
        revisionHistoryLimit: 1
        skipIf: {env: [{name: FAIL_ON, value: node-2}], image: 'example.test/patched:v1'}
        soak: 3m20s
  - at: 0s
    clockSkew: {node: node-0, ahead: 2h, for: 5m}
