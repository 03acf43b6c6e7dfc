apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: down-nodes-count
description: >
  Two of five nodes are already out of service, one dead and one cordoned. With maxUnavailable at 1 no
  healthy node is taken as well, and status names both.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 5, labels: {role: worker}}
steps:
  - at: 0s
    rebootNode: {node: worker-4}
  - at: 0s
    cordon: {node: worker-3}
  - at: 3m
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
      cel: objects.exists(n, "quorate.dev/held-by" in n.metadata.labels)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-3" &&
        w.reason == "NodeCordoned")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-4" &&
        w.reason == "NodeNotReady")
catches:
  - {controller: ignores-down-nodes, invariant: DisruptionBudget}
