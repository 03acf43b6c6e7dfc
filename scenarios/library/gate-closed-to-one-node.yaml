apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: gate-closed-to-one-node
description: >
  The gate never opens for the first node. The others are updated, and it is never cordoned.
duration: 20m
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
        gate: {image: example.test/no-backup:v1, env: [{name: FAIL_ON, value: worker-0}]}
expect:
  - never: {kind: Node, name: worker-0, cel: 'object.spec.?unschedulable.orValue(false)'}
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Blocked" && object.status.updatedNodes == 2 && object.status.failedNodes == 0
