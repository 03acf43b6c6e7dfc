apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-4fd61d
description: 'StatusTrue: wrong count. Found in run 5786 of fuzz core, seed 106.'
controller: core
seed: 817985850665
duration: 41m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  controllerOn: node-0
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - afterWrite: 4
    delete: {kind: Node, name: node-0}
