apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-slotkept-520847
description: 'SlotKept: slot freed early. Found in run 19425 of fuzz core, seed 401.'
controller: core
seed: 369321217448
duration: 21m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: app2, namespace: apps}
      spec:
        replicas: 2
        selector: {matchLabels: {app: app2}}
        serviceName: app2
        template:
          metadata: {labels: {app: app2}}
          spec:
            containers:
              - {name: app2, image: 'example.test/app2:v1', resources: {}}
            tolerations:
              - {key: node.kubernetes.io/unschedulable, operator: Exists}
        updateStrategy: {}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: app2, namespace: apps}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: app2}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {}
  - at: 1s
    watchBreak: {for: 2m30s}
  - at: 1s
    rebootNode: {node: node-0, announce: 30s, down: 7m}
