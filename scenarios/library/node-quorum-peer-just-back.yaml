apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: node-quorum-peer-just-back
description: A server returns from a power cut. No other server of its quorum is restarted in the minute that it may need to rejoin.
duration: 5m30s
cluster:
  nodes:
    - {name: server, count: 3, labels: {role: server}}
  objects:
    - apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: etcd, namespace: apps}
      spec: {members: 3, nodeSelector: {matchLabels: {role: server}}}
steps:
  - at: 0s
    rebootNode: {node: server-2, down: 5m}
  - at: 1s
    patch:
      kind: Node
      name: server-2
      merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}
  - at: 2m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: k3s}
      spec:
        interrupt: {drain: false, services: [k3s], type: RestartServices}
        nodeSelector: {matchLabels: {role: server}}
expect:
  - never:
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
