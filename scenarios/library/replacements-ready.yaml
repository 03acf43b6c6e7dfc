apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: replacements-ready
description: >
  Two replicas with no budget need five minutes to become ready. The second node waits for the
  first replacement.
duration: 1h
cluster:
  nodes:
  - name: worker
    count: 2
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
          - name: main
            image: example.test/app:v1
            readinessProbe:
              tcpSocket: {port: 80}
              initialDelaySeconds: 300
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: web}
      replicas: 2
steps:
- at: 10m
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: os}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
expect:
- never: {kind: Pod, namespace: apps, cel: 'objects.exists(p, has(p.metadata.deletionTimestamp)) && !objects.exists(p, !has(p.metadata.deletionTimestamp)
      && p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))'}
- atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete" && object.status.updatedNodes == 2}
catches:
- {controller: ignores-replacements, invariant: ReplacementsAwaited}
