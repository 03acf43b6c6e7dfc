apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-drainbeforereboot-a1f48a
description: 'DrainBeforeReboot: evicted out of turn. Found in run 400 of fuzz core, seed 10.'
controller: core
seed: 333322946085
duration: 21m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: member}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: training, labels: {app: training}, namespace: apps}
      spec:
        containers:
          - {name: training, image: 'example.test/training:v1', resources: {}}
        nodeName: node-0
        tolerations:
          - {effect: NoExecute, key: node.kubernetes.io/unschedulable, operator: Exists}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        drain: {force: true}
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apiFault: {subresource: eviction, error: Conflict, count: 1, for: 1m}
