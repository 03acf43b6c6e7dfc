apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: old-copy
description: >
  While cp-2 is down, only cp-0 and cp-1 take the writes. Then cp-0 is lost, and cp-1 is restored
  from an old copy of its data and forms a quorum with cp-2. This violates WritesKept.
duration: 3m
timing: {reboot: 10s}
cluster:
  nodes:
    - {name: cp, count: 3}
    - {name: app}
  files: [../manifests/static.yaml]
  quorums:
    - {name: etcd, namespace: etcd, members: 3, selector: {app: etcd}}
steps:
  - {at: 5s, restoreVolumes: {namespace: etcd, name: etcd-cp-1, age: 1m}}
  - {at: 10s, rebootNode: {node: cp-2, down: 1m}}
  - {at: 1m, rebootNode: {node: cp-0}}
