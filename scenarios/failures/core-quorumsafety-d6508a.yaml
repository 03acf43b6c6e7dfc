apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-quorumsafety-d6508a
description: 'QuorumSafety: evicted a member without a quorum to spare. Found in run 2717 of fuzz core, seed 8142.'
controller: core
seed: 341770127956
duration: 17m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 1, statefulSetOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app0, namespace: apps}
      spec:
        replicas: 3
        selector: {matchLabels: {app: app0}}
        strategy: {}
        template:
          metadata: {labels: {app: app0}}
          spec: {containers: [{name: app0, image: 'example.test/app0:v1', resources: {}}]}
  controllerOn: node-0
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
  - when:
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
    rebootNode: {node: node-0, down: 2m30s}
  - at: 15s
    rebootNode: {node: node-0, announce: 30s, down: 1m}
expect:
  - never:
      kind: Pod
      namespace: data
      cel: objects.exists(p, has(p.metadata.deletionTimestamp))
