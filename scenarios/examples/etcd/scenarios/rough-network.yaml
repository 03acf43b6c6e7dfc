apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: rough-network
description: >
  The nodes of a StatefulSet are rebooted one by one, while first one node and then another is
  cut off, slowed or paused. Whatever clients are told must still be true.
duration: 10m
timing: {reboot: 30s}
cluster:
  nodes:
    - {name: db, count: 3, labels: {role: etcd}}
    - {name: app}
  files: [../manifests/statefulset.yaml]
  quorums:
    - {name: etcd, namespace: etcd, members: 3, selector: {app: etcd}}
steps:
  - {at: 0s, partition: {nodes: [db-0], from: [db-1, db-2], for: 25s}}
  - at: 15s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - {at: 1m, networkDelay: {node: db-1, delay: 100ms, for: 1m}}
  - {at: 2m30s, partition: {nodes: [db-2], oneWay: true, for: 20s}}
  - {at: 4m, pauseNode: {node: db-0, for: 70s}}
expect:
  - atEnd: {kind: NodeRollout, name: kernel, cel: object.status.phase == "Complete"}
