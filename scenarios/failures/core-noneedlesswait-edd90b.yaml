apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-noneedlesswait-edd90b
description: 'NoNeedlessWait: did not start a node. Found in run 448 of fuzz core, seed 9.'
controller: core
seed: 89174729397
duration: 21m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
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
    drain: {node: node-0, for: 2m}
  - at: 0s
    watchBreak: {kind: Node, for: 2m30s}
