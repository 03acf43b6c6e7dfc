apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-evictionsend-83e569
description: 'EvictionsEnd: evicts without end. Found in run 304 of fuzz core, seed 13.'
controller: core
seed: 878713219950
duration: 19m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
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
        maxUnavailable: 2
        nodeSelector: {matchLabels: {role: member}}
        progressDeadline: 3m20s
