apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: protected-holds-fleet
description: >
  A protected job that runs for days sits on the first node. That node takes no slot while it
  waits, so the three idle ones are updated.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 4, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: trainer, namespace: apps, labels: {app: trainer}}
      spec:
        nodeName: worker-0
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
        protectedPods: {matchLabels: {app: trainer}}
expect:
  - never:
      kind: Node
      name: worker-0
      cel: >
        "quorate.dev/held-by" in object.metadata.labels
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.updatedNodes == 3
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "ProtectedPods" && w.message.contains("apps/trainer"))
catches:
  - {controller: protected-pod-holds-slot, invariant: LeftAlone}
