apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-rolloutcompletes-cde967
description: 'RolloutCompletes: not all of its nodes have the latest revision. Found in run 151 of fuzz core, seed 102.'
controller: core
seed: 866466777209
duration: 35m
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
              - {effect: NoExecute, key: node.kubernetes.io/unschedulable, operator: Exists}
            volumes:
              - {name: scratch, emptyDir: {}}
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
        interrupt: {services: [app], type: RestartServices}
        maxUnavailable: 3
        nodeSelector: {matchLabels: {role: member}}
