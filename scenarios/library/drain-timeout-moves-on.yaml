apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: drain-timeout-moves-on
description: >
  One node cannot be drained. After the timeout it is uncordoned, and the others are patched.
duration: 24h
cluster:
  nodes:
  - name: worker
    count: 4
    labels: {role: worker}
  objects:
  - apiVersion: v1
    kind: Pod
    metadata:
      name: single
      namespace: apps
      labels: {app: single}
    spec:
      nodeName: worker-0
      containers:
      - {name: main, image: 'example.test/app:v1'}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: single, namespace: apps}
    spec:
      selector:
        matchLabels: {app: single}
      minAvailable: 1
steps:
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: os}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
      drain: {timeout: 10m, force: true}
expect:
- atEnd: {kind: NodeRollout, name: os, cel: object.status.updatedNodes == 3}
- atEnd: {kind: Node, cel: 'objects.all(n, !n.spec.?unschedulable.orValue(false))'}
catches:
- {controller: never-times-out, invariant: NoNeedlessWait}
