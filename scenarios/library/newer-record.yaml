apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: newer-record
description: >
  A newer release of the operator has written its own record on a node that no rollout holds. That node is
  left alone and listed in status, and the other is updated.
duration: 12m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    patch:
      kind: Node
      name: worker-0
      merge: {metadata: {annotations: {state.quorate.dev/kernel: '{"v":2,"revision":1}'}}}
  - at: 1s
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
      name: worker-0
      cel: >
        "quorate.dev/held-by" in object.metadata.labels
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "NewerState")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.updatedNodes == 1
