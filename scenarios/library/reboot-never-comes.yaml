apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: reboot-never-comes
description: >
  A machine accepts its reboot and stays up. The node keeps its cordon and its slot for ten minutes, in
  case it is only slow, and then counts as failed. The next try succeeds.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    badReboot: {node: worker-0, mode: Ignored, for: 5m}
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
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.node == "worker-0" && w.reason == "InterruptFailed")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
