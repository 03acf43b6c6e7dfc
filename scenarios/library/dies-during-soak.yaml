apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dies-during-soak
description: >
  A node dies for good while it soaks, and is deleted five minutes later. It went down in the
  middle of its update, so it counts as failed and no other starts.
duration: 20m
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
        soak: 5m
  - when:
      kind: Node
      name: worker-0
      cel: object.metadata.annotations["quorate.dev/work"].contains("Soaking")
    rebootNode: {node: worker-0}
  - at: 7m
    delete: {kind: Node, name: worker-0}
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
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "TooManyFailures")
