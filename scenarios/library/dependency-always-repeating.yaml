apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dependency-always-repeating
description: A rollout repeats sooner than it can finish. One that depends on it waits only for the first round.
duration: 8h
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
        dependsOn:
          - {name: a}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
expect:
  - eventually:
      kind: NodeRollout
      name: b
      cel: object.status.updatedNodes == 3
