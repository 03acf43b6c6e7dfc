apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: gpu-daemonset
description: >
  A DaemonSet's pod holds the GPU module open. It is gone before the installer runs, and back
  after the restart.
duration: 1h
cluster:
  nodes:
  - name: worker
    count: 2
    labels: {role: worker}
  objects:
  - apiVersion: apps/v1
    kind: DaemonSet
    metadata: {name: dcgm-exporter, namespace: apps}
    spec:
      selector:
        matchLabels: {app: dcgm-exporter}
      template:
        metadata:
          labels: {app: dcgm-exporter}
        spec:
          containers:
          - {name: main, image: 'example.test/app:v1'}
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
      interrupt:
        type: RestartServices
        services: [nvidia-persistenced]
      drain: {ignoreDaemonSets: false, timeout: 20m, daemonSets: [{namespace: apps, name: dcgm-exporter}]}
expect:
- atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete" && object.status.updatedNodes == 2}
- atEnd: {kind: DaemonSet, namespace: apps, name: dcgm-exporter, cel: object.status.numberReady == 2}
catches:
- {controller: leaves-daemonsets, invariant: RolloutCompletes}
