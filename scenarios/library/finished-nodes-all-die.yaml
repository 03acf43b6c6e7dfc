apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: finished-nodes-all-die
description: >
  Both nodes die two minutes after their reboot. Every node has had the change, but the rollout does not
  report Complete.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
    # An operator that runs in pods needs somewhere to go.
    - {name: spare, count: 1}
steps:
  - at: 0s
    badReboot: {mode: DiesLater, delay: 2m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Failed" && object.status.failedNodes == 2
