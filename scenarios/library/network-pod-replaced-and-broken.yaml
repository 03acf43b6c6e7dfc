apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: network-pod-replaced-and-broken
description: >
  The network pod is deleted during a reboot, and its replacement, under another name, does not become
  ready. The node still counts as failed.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: cni, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: cni}}
        template:
          metadata: {labels: {app: cni}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: proxy, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: proxy}}
        template:
          metadata: {labels: {app: proxy}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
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
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    after: 5s
    delete: {kind: Pod, namespace: kube-system, selector: {app: cni}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    after: 5s
    failPods: {namespace: kube-system, selector: {app: cni}, mode: NotReady, for: 10m}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.reason == "DaemonSetNotReady")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
