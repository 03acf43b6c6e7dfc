apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-harmstopsearly-54b6e8
description: 'HarmStopsEarly: a change that breaks nodes goes on. Found in run 255 of fuzz core, seed 3.'
controller: core
seed: 278223010265
duration: 33m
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
        installer: {env: [{name: FAIL_ON, value: '*'}], image: 'example.test/kernel-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
        windows:
          - {end: '24:00', start: '00:04'}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    badReboot: {mode: DiesLater, delay: 20s, for: 12m}
  - at: 0s
    autoscaler: {notReadyFor: 20s, replaceAfter: 30s, for: 12m}
