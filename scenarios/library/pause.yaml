apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: pause
description: >
  A rollout is paused just after it has permitted a reboot. That node is finished, no other starts, and
  the rest follow once it is resumed.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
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
        "quorate.dev/permit" in p.metadata.annotations)
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: true}}
  - at: 10m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: false}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Paused" && object.status.updatedNodes == 1
    within: 3m
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Paused" && object.status.updatedNodes > 1
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
