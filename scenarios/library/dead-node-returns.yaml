apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dead-node-returns
description: >
  A node dies a minute after it has finished, which stops the rollout though maxUnavailable has
  room. It was only a power cut: once the node is Ready again, the rollout goes on.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 4, labels: {role: worker}}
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
        canary: 1
        soak: 2m
  - when:
      kind: Node
      name: worker-0
      cel: >
        "revision.quorate.dev/kernel" in object.metadata.labels
    after: 1m
    rebootNode: {node: worker-0, down: 8m}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "TooManyFailures")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 4
