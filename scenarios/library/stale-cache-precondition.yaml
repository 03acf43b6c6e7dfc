apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: stale-cache-precondition
description: >
  A member fails while the operator sees nodes and pods two minutes late. Its cache shows three
  healthy members, so only a live read can tell that the failed one must be restarted first.
duration: 30m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    informerLag: {kind: Node, delay: 2m, for: 4m}
  - at: 0s
    informerLag: {kind: Pod, delay: 2m, for: 4m}
  - at: 1s
    failPods: {namespace: etcd, node: cp-2, mode: NotReady, for: 55s}
  - at: 15s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        config: {etcd.yaml: "revision: 2"}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
expect:
  - eventually:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.spec.nodeName == "cp-2")
    within: 30s
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
catches:
  - {controller: cached-precondition, invariant: QuorumSafety}
