apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: alerts-close-the-gate
description: >
  Alerts fire for ten minutes once the first node has been rebooted. No other node is cordoned
  until they have stopped.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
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
        gate: {image: example.test/no-alerts:v1}
  - when: {kind: Node, cel: 'objects.exists(n, n.spec.?unschedulable.orValue(false))'}
    failPods: {image: example.test/no-alerts:v1, mode: Exit, for: 10m}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Blocked" && object.status.conditions.exists(c, c.reason == "GateClosed")
    within: 3m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: ignores-gate, invariant: GateHeeded}
