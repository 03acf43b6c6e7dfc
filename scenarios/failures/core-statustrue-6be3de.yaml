apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-6be3de
description: 'StatusTrue: wrong count. Found in run 29230 of fuzz core, seed 505.'
controller: core
seed: 150771458093
duration: 19m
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
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {services: [kubelet], type: RestartServices}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    clockSkew: {node: node-0, ahead: 2h, for: 5m}
  - when:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete"
    notReady: {node: node-0, for: 7m}
