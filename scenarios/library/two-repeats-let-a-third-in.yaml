apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: two-repeats-let-a-third-in
description: >
  Two rollouts always have a node that is due for a repeat. A third rollout still gets slots.
duration: 6h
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
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: b}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        repeatInterval: 10m
        soak: 6m
  - at: 1h30m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: urgent}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
expect:
  - eventually:
      kind: NodeRollout
      name: urgent
      cel: object.status.updatedNodes == 3
