apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: replaced-node
description: An administrator drains a node, and an autoscaler replaces it once it is empty. Each node has a Lease throughout.
duration: 5m
timing: {podStart: 1s, podRun: 1s, podStop: 1s, reboot: 3s}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
steps:
  - at: 0s
    autoscaler: {cordonedFor: 1s, notice: 1s, replaceAfter: 1s, for: 15s}
  - at: 1s
    drain: {node: worker-1, for: 14s}
expect:
  - eventually: {kind: Node, name: worker-1, cel: 'object.spec.taints.exists(t, t.key == "ToBeDeletedByClusterAutoscaler")'}
  - atEnd: {kind: Pod, namespace: data, cel: 'objects.exists(p, p.spec.nodeName == "worker-1-r1")'}
  - atEnd: {kind: Lease, namespace: kube-node-lease, cel: 'objects.map(l, l.metadata.name).sort() == ["worker-0", "worker-1-r1", "worker-2"]'}
