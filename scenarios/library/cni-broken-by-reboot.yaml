apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cni-broken-by-reboot
description: >
  The network DaemonSet never becomes ready again on the first node to be rebooted. That node has
  failed, and no other is started.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 4, labels: {role: worker}}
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
            priorityClassName: system-node-critical
            tolerations: [{operator: Exists}]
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
        p.spec.nodeName == "worker-0")
    failPods: {namespace: kube-system, selector: {app: cni}, node: worker-0, mode: NotReady}
expect:
  - never:
      kind: Node
      name: worker-1
      cel: >
        "quorate.dev/held-by" in object.metadata.labels
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "DaemonSetNotReady")
catches:
  - {controller: ignores-daemonsets, invariant: StopsOnFailures}
