apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: interrupt-fails
description: >
  The pods that reboot one node and restart services on another fail for three minutes. Each node
  has failed, keeps its slot, and is tried again.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
    - {name: edge, count: 1, labels: {role: edge}}
steps:
  - at: 0s
    failPods: {selector: {quorate.dev/stage: interrupt}, mode: Exit, for: 3m}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: runtime}
      spec:
        nodeSelector: {matchLabels: {role: edge}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [containerd]}
expect:
  - eventually:
      kind: NodeRollout
      name: runtime
      cel: >
        object.status.phase == "Failed" && object.status.waiting.exists(w, w.node == "edge-0" &&
        w.reason == "InterruptFailed")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
  - atEnd:
      kind: NodeRollout
      name: runtime
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
