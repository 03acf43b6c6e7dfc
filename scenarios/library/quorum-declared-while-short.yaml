apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: quorum-declared-while-short
description: >
  Another member is down already when etcd's Quorum is declared while an installer is running. The
  installer has no guard container that could freeze it, so it is stopped before it restarts etcd.
duration: 22m
timing: {podRun: 2m}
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
  - at: 20s
    failPods: {namespace: etcd, node: worker-2, mode: NotReady, for: 5m}
  - at: 30s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: etcd, namespace: etcd}
      spec: {selector: {matchLabels: {app: etcd}}, members: 3}
expect:
  - eventually:
      kind: Node
      name: worker-0
      cel: >
        object.metadata.annotations["state.quorate.dev/kernel"].contains("unfinished") &&
        !object.spec.?unschedulable.orValue(false)
    within: 2m
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.?failedNodes.orValue(0) > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
