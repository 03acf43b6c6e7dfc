apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: evicted-once
description: >
  Nodes that still await their reboot repel evicted pods, so that a pod is not moved by drain
  after drain.
duration: 1h
cluster:
  nodes:
  - name: worker
    count: 6
    labels: {role: worker}
  objects:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: apps}
    spec:
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          containers:
          - {name: main, image: 'example.test/app:v1'}
      replicas: 12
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
      drain: {preferUpdatedNodes: true}
expect:
- eventually: {kind: Node, cel: 'objects.exists(n, n.spec.?taints.orValue([]).exists(t, t.effect == "PreferNoSchedule"))'}
  within: 30m
- atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete" && object.status.updatedNodes == 6}
- atEnd: {kind: Node, cel: 'objects.all(n, size(n.spec.?taints.orValue([])) == 0)'}
catches:
- {controller: never-steers, invariant: PodsSteered}
