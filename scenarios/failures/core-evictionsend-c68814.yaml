apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-evictionsend-c68814
description: 'EvictionsEnd: evicts without end. Found in run 12013 of fuzz core, seed 107.'
controller: core
seed: 510285266460
duration: 23m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  quorums:
    - {name: kafka, namespace: data, members: 5, selector: {matchLabels: {app: kafka}}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: app0, namespace: apps}
      spec:
        replicas: 3
        selector: {matchLabels: {app: app0}}
        serviceName: app0
        template:
          metadata: {labels: {app: app0}}
          spec: {containers: [{name: app0, image: 'example.test/app0:v1', resources: {}}]}
        updateStrategy: {}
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
      metadata: {name: tuning}
      spec:
        drain:
          disableEviction: true
          force: false
          gracePeriod: 0s
          ignoreDaemonSets: false
          timeout: 20s
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
