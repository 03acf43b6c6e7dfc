apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dies-long-after
description: >
  A node dies a quarter of an hour after it was updated, which is too late to blame the change. It counts
  against maxUnavailable, and a node that joins later is still updated.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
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
  - at: 17m
    rebootNode: {node: worker-0}
  - at: 19m
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: worker-1, labels: {role: worker}}
expect:
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Failed"
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
