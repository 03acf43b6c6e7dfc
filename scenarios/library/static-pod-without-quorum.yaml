apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: static-pod-without-quorum
description: >
  A change breaks the API server, a static pod that no Quorum covers. The rollout still stops at the first
  node.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: apiserver, namespace: kube-system, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    delete: {kind: Quorum, namespace: kube-system, name: apiserver}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [apiserver]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    after: 5s
    failPods: {namespace: kube-system, selector: {app: apiserver}, node: worker-0, mode: NotReady}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-1")
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Failed" && object.status.waiting[0].reason == "StaticPodNotReady"
