apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cordoned-node-left
description: >
  An administrator has cordoned worker-1 to look into it. The node is not rebooted meanwhile, and it uses
  up a maxUnavailable of 1. Once maxUnavailable is raised, the other nodes go on.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    cordon: {node: worker-1}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - at: 5m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {maxUnavailable: 2}}
expect:
  - never:
      kind: Node
      name: worker-1
      cel: >
        "quorate.dev/held-by" in object.metadata.labels
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.metadata.generation == 1 && object.status.updatedNodes > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-1" &&
        w.reason == "NodeCordoned")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.updatedNodes == 2
catches:
  - {controller: always-uncordons, invariant: CordonOwnership}
