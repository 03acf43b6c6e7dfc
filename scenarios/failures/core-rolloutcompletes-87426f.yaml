apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-rolloutcompletes-87426f
description: 'RolloutCompletes: not all of its nodes have the latest revision. Found in run 15095 of fuzz core, seed 613.'
controller: core
seed: 247544048361
duration: 47m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: member}}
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
          spec:
            containers:
              - {name: app0, image: 'example.test/app0:v1', resources: {}}
            tolerations:
              - {effect: NoExecute, operator: Exists}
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
        nodeSelector: {}
  - at: 6m
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {etcd.yaml: "1"}}}}
