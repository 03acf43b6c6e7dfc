apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: quorum-declared-late
description: >
  An installer that ends by restarting etcd is running when etcd's Quorum is declared, so it has no guard
  container that could freeze it. It goes on while the quorum is whole, and is stopped when another member
  fails.
duration: 30m
timing: {podRun: 5m}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    delete: {kind: Quorum, namespace: etcd, name: etcd}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - at: 30s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: etcd, namespace: etcd}
      spec: {selector: {matchLabels: {app: etcd}}, members: 3}
  - at: 1m30s
    rebootNode: {node: worker-2, down: 6m}
expect:
  - eventually:
      kind: Node
      name: worker-0
      cel: >
        object.metadata.annotations["state.quorate.dev/kernel"].contains("unfinished") &&
        !object.spec.?unschedulable.orValue(false)
    within: 4m
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.?failedNodes.orValue(0) > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
