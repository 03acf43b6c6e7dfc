apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-6e9d56
description: 'StatusTrue: wrong count. Found in run 307 of fuzz core, seed 10001.'
controller: core
seed: 260211887714
duration: 41m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: stubborn, labels: {app: stubborn}, namespace: apps}
      spec:
        containers:
          - {name: stubborn, image: 'example.test/stubborn:v1', resources: {}}
        nodeName: node-0
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: stubborn, namespace: apps}
      spec: {maxUnavailable: 0, selector: {matchLabels: {app: stubborn}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        drain: {force: true, timeout: 20s}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 6m
    delete: {kind: PodDisruptionBudget, namespace: apps, name: stubborn}
