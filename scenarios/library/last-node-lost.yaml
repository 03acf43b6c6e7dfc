apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: last-node-lost
description: The last node never returns from its reboot, and is deleted. Every node that is left is updated, yet the rollout does not read Complete.
duration: 2h
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        repeatInterval: 1h
        skipIf: {env: [{name: FAIL_ON, value: worker-2}], image: 'example.test/probe:v1'}
  - at: 0s
    badReboot: {node: worker-2, mode: NeverReturns}
  - at: 0s
    autoscaler: {notReadyFor: 20m}
expect:
  - never:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Complete"
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Failed" && object.status.nodes == 2 && object.status.updatedNodes == 2
