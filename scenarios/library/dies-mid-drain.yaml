apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dies-mid-drain
description: >
  A node dies for good while its pods terminate. Its drain times out, and the rest of the fleet is
  patched all the same.
duration: 12h
timing: {podStop: 25s}
cluster:
  nodes:
  - name: worker
    count: 4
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
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: web}
      replicas: 4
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
      maxUnavailable: 2
      drain: {timeout: 10m}
- when: {kind: Pod, namespace: apps, cel: 'objects.exists(p, has(p.metadata.deletionTimestamp))'}
  rebootNode: {node: worker-0}
expect:
- eventually: {kind: NodeRollout, name: os, cel: object.status.phase == "Failed"}
  within: 15m
- atEnd: {kind: NodeRollout, name: os, cel: object.status.updatedNodes == 3}
