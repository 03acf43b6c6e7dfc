apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: exclude-a-node
description: >
  A node cannot be drained, and an administrator labels it to be left out. It is given back
  untouched, and the rollout finishes without it.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: pet, namespace: apps}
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
  - at: 3m
    patch:
      kind: Node
      name: worker-0
      merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" &&
        object.status.conditions.exists(c, c.message.contains("apps/pet has no controller"))
    within: 10s
  - never:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
