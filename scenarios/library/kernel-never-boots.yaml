apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: kernel-never-boots
description: >
  A node never returns from its reboot. That is a failure like any other, so with maxFailures of 1 the
  rollout stops, though maxUnavailable has room.
duration: 90m
cluster:
  nodes:
    - {name: worker, count: 8, labels: {role: worker}}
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
        maxUnavailable: 2
        maxFailures: 1
        soak: 10m
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0")
    after: 10s
    rebootNode: {node: worker-0}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Failed" && object.status.updatedNodes < 4
