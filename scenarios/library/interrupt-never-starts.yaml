apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: interrupt-never-starts
description: >
  The pod that would reboot a node does not start, and the rollout is paused meanwhile. The pod has
  had no permit, so it is deleted at once and the cordon is lifted.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    failPods:
      selector: {matchLabels: {quorate.dev/stage: interrupt}}
      mode: NeverStart
      for: 8m
  - at: 1s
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
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt")
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: true}}
expect:
  - eventually:
      kind: Node
      name: worker-0
      cel: object.spec.?unschedulable.orValue(false)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Paused" && object.status.updatedNodes == 0
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
  - atEnd:
      kind: Pod
      namespace: quorate-system
      cel: size(objects) == 0
