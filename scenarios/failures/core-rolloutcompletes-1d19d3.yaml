apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-rolloutcompletes-1d19d3
description: 'RolloutCompletes: not all of its nodes have the latest revision. Found in run 13033 of fuzz core, seed 8141.'
controller: core
seed: 787489546359
duration: 19m
timing: {podStop: 25s, reboot: 5s, shutdownGracePeriod: 30s}
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 2, maxUnavailable: 1, staticOn: {role: member}}
    - {name: kafka, namespace: data, members: 5, selector: {matchLabels: {app: kafka}}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: app0, labels: {app: app0}, namespace: apps}
      spec:
        containers:
          - {name: app0, image: 'example.test/app0:v1', resources: {}}
        nodeName: node-0
    - apiVersion: v1
      kind: Pod
      metadata: {name: app1, labels: {app: app1}, namespace: apps}
      spec:
        containers:
          - {name: app1, image: 'example.test/app1:v1', resources: {}}
        nodeName: node-0
    - apiVersion: v1
      kind: Pod
      metadata: {name: app2, labels: {app: app2}, namespace: apps}
      spec:
        containers:
          - {name: app2, image: 'example.test/app2:v1', resources: {}}
        nodeName: node-0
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
        drain: {disableEviction: true, force: true, timeout: 20s}
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
