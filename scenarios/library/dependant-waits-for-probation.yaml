apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dependant-waits-for-probation
description: >
  A kernel kills the staging node a minute after it has finished. The rollout that depends on the staging
  rollout has not started by then.
duration: 30m
cluster:
  nodes:
    - {name: staging, count: 1, labels: {role: staging}}
    - {name: prod, count: 4, labels: {role: prod}}
steps:
  - at: 0s
    badReboot: {mode: DiesLater, delay: 45s}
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
        maxUnavailable: 4
        nodeSelector: {matchLabels: {role: prod}}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "prod" && p.metadata.labels["quorate.dev/stage"] == "interrupt")
