apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: restart-without-drain
description: >
  Restarting containerd leaves containers running, so nothing is evicted for it.
duration: 1h
cluster:
  nodes:
  - name: worker
    count: 3
    labels: {role: worker}
  quorums:
  - name: zk
    namespace: data
    members: 3
    statefulSetOn: {role: worker}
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
        services: [containerd]
        drain: false
expect:
- never: {kind: Pod, namespace: data, cel: 'objects.exists(p, has(p.metadata.deletionTimestamp))'}
- atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete" && object.status.updatedNodes == 3}
catches:
- {controller: always-drains, invariant: DrainBeforeReboot}
