apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: window-closes-on-a-stuck-drain
description: One node cannot be drained, and the window is shorter than the timeout. The others still go on.
duration: 52h
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: db, namespace: apps}
      spec:
        replicas: 1
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            containers:
              - {name: m, image: 'example.test/app:v1'}
            nodeSelector: {kubernetes.io/hostname: worker-0}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db, namespace: apps}
      spec: {maxUnavailable: 0, selector: {matchLabels: {app: db}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        drain: {timeout: 1h}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        windows:
          - {end: '02:55', start: '02:00'}
expect:
  - eventually:
      kind: NodeRollout
      name: os
      cel: object.status.updatedNodes == 2
