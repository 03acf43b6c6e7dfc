apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cni-broken-by-installer
description: >
  A change that needs no interrupt breaks the network half a minute after its installer starts. The first
  node soaks, so no second node gets the change.
duration: 12m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: cni, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: cni}}
        template:
          metadata: {labels: {app: cni}}
          spec: {containers: [{name: main, image: example.test/cni:v1}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: None}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    after: 30s
    failPods: {namespace: kube-system, selector: {app: cni}, node: worker-0, mode: NotReady}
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
      cel: object.status.waiting[0].reason == "DaemonSetNotReady"
