apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: crash-during-soak
description: >
  The canary's new kernel panics late in its soak, and the node is back before anyone sees it NotReady.
  The new boot ID reveals the crash, and the soak begins again.
duration: 40m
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
        canary: 1
        soak: 10m
  - at: 9m
    rebootNode: {node: worker-0, down: 15s}
  - at: 15m
    patch:
      kind: Node
      name: worker-1
      merge: {metadata: {labels: {due: "true"}}}
expect:
  - never:
      kind: Node
      name: worker-1
      cel: object.spec.?unschedulable.orValue(false) && !("due" in object.metadata.labels)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete"
