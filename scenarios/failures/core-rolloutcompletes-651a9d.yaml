apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-rolloutcompletes-651a9d
description: 'RolloutCompletes: not all of its nodes have the latest revision. Found in run 166 of fuzz core, seed 8.'
controller: core
seed: 145811808738
duration: 39m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: pinned, namespace: apps}
      spec:
        replicas: 1
        selector: {matchLabels: {app: pinned}}
        strategy: {}
        template:
          metadata: {labels: {app: pinned}}
          spec:
            containers:
              - {name: pinned, image: 'example.test/pinned:v1', resources: {}}
            nodeName: node-0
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
