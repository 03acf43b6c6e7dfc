apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cni-broken-while-paused
description: >
  The rollout is paused while an installer runs. The installer then breaks the network, and the node is
  given back. When the rollout resumes, the operator still knows that the network worked before, and the
  node fails.
duration: 14m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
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
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: true}}
  - at: 1m
    failPods: {namespace: kube-system, selector: {app: cni}, node: worker-0, mode: NotReady}
  - at: 2m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: false}}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-1")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-0" && w.reason ==
        "DaemonSetNotReady")
