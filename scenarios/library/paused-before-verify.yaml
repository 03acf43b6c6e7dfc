apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: paused-before-verify
description: >
  The rollout is paused while a node reboots. That node may not be uncordoned before verify has run, so it
  waits and status names it, until the rollout is resumed.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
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
        verify: {image: example.test/verify:v1}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    after: 15s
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
      cel: >
        object.status.phase == "Paused" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "Paused")
    within: 5m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
