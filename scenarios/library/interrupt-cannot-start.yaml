apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: interrupt-cannot-start
description: >
  The pod that would reboot a node cannot start for twelve minutes. It is deleted and created again with
  backoff, which does not count as a failure.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
steps:
  - at: 0s
    failPods: {selector: {quorate.dev/stage: interrupt}, mode: NeverStart, for: 12m}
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
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "PodNotStarted")
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Failed"
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
