apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-seenthrough-b7e0a8
description: 'SeenThrough: drain broken off. Found in run 25727 of fuzz core, seed 8152.'
controller: core
seed: 371347698430
duration: 21m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: kafka, namespace: data, members: 5, selector: {matchLabels: {app: kafka}}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: kafka, namespace: data}
      spec:
        replicas: 5
        selector: {matchLabels: {app: kafka}}
        serviceName: kafka
        template:
          metadata: {labels: {app: kafka}}
          spec: {containers: [{name: kafka, image: 'example.test/kafka:v1', resources: {}}]}
        updateStrategy: {}
steps:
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
    delete: {kind: Node, name: node-1}
