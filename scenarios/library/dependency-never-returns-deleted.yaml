apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dependency-never-returns-deleted
description: A staging node never returns from its reboot, and is deleted. The rollout that depends on it still waits.
duration: 1h
cluster:
  nodes:
    - {name: staging, count: 1, labels: {role: staging}}
    - {name: prod, count: 3, labels: {role: prod}}
steps:
  - at: 0s
    badReboot: {mode: NeverReturns}
  - at: 0s
    autoscaler: {notReadyFor: 20m, selector: {matchLabels: {role: staging}}}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: staging}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: staging}}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: prod}
      spec:
        dependsOn:
          - {name: staging}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: prod}}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "prod")
