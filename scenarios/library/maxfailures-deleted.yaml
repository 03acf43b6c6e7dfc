apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: maxfailures-deleted
description: >
  The new kernel never boots, and an autoscaler deletes each node that has been dead for 15
  minutes. The failure outlives the node, so with every setting at its default only one node is
  lost.
duration: 35m
cluster:
  nodes:
    - {name: worker, count: 5, labels: {role: worker}}
steps:
  - at: 0s
    badReboot: {mode: NeverReturns}
  - at: 0s
    autoscaler: {notReadyFor: 15m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - never:
      kind: Node
      name: worker-1
      cel: >
        "quorate.dev/held-by" in object.metadata.labels
  - atEnd:
      kind: Node
      cel: size(objects) == 4
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "TooManyFailures")
  - atEnd:
      kind: NodeRolloutRevision
      name: kernel-1
      cel: object.status.failedNodes.map(f, f.node) == ["worker-0"]
catches:
  - {controller: forgets-deleted-failures, invariant: StopsOnFailures}
