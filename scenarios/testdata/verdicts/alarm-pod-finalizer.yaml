apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: alarm-pod-finalizer}
description: >
  Someone's finalizer keeps a pod that the drain has evicted.
duration: 45m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: kept, finalizers: [example.test/keep]}
      spec: {nodeName: worker-0, containers: [{name: main, image: example.test/app:v1}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        drain: {force: true}
