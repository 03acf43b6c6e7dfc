apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: repeats-take-turns
description: >
  A rollout always has a node that is due for a repeat. A second rollout on the same nodes still gets
  slots.
duration: 1h
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: a}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        repeatInterval: 10m
        soak: 6m
  - at: 1m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: b}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
expect:
  - eventually:
      kind: NodeRollout
      name: b
      cel: object.status.updatedNodes == 3
