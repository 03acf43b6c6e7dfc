apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-noneedlesswait-0b9855
description: 'NoNeedlessWait: did not take the next step. Found in run 1139 of fuzz core, seed 103.'
controller: core
seed: 604310583138
duration: 43m
cluster:
  nodes:
    - {name: node, count: 6, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 6, statefulSetOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: app0, namespace: apps}
      spec:
        replicas: 1
        selector: {matchLabels: {app: app0}}
        serviceName: app0
        template:
          metadata: {labels: {app: app0}}
          spec:
            containers:
              - {name: app0, image: 'example.test/app0:v1', resources: {}}
            tolerations:
              - {effect: NoExecute, key: node.kubernetes.io/unschedulable, operator: Equal, value: "true"}
        updateStrategy: {}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: app0, namespace: apps}
      spec: {maxUnavailable: 0, selector: {matchLabels: {app: app0}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 3
        nodeSelector: {}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {env: [{name: FAIL_ON, value: node-2}], image: 'example.test/tuning-installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 34%
        nodeSelector: {matchLabels: {role: member}}
