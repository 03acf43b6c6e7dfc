apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: reboot-comes-late
description: >
  A machine takes five minutes to shut down, and the rollout is paused meanwhile. The node reads
  Ready all that time, and stays cordoned until it has a new boot ID.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    badReboot: {mode: Late, delay: 5m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - at: 1m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: true}}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Paused" && object.status.updatedNodes == 1
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
