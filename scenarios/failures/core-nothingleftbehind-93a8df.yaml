apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-nothingleftbehind-93a8df
description: 'NothingLeftBehind: marks left behind. Found in run 8681 of fuzz core, seed 403.'
controller: core
seed: 814734376370
duration: 1h5m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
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
        volumes:
          - {name: scratch, emptyDir: {}}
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
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        installer: {image: 'example.test/driver-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
        protectedPods: {matchLabels: {app: training}}
  - at: 3m
    patch:
      kind: Node
      name: node-0
      merge: {metadata: {annotations: {state.quorate.dev/driver: '{broken'}}}
  - when:
      kind: NodeRollout
      name: driver
      cel: object.status.updatedNodes > 0
    after: 30s
    delete: {kind: NodeRollout, name: driver}
  - when:
      kind: NodeRollout
      name: driver
      cel: object.status.phase == "Blocked"
    informerLag: {kind: Pod, delay: 20s, for: 2m30s}
  - at: 0s
    informerLag: {kind: Node, delay: 50s, for: 5m}
