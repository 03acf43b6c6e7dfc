apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dependency-dead-node-cordoned
description: A change kills a staging node, which an administrator then cordons. The rollout that depends on it still waits.
duration: 40m
cluster:
  nodes:
    - {name: staging, count: 2, labels: {role: staging}}
    - {name: prod, count: 3, labels: {role: prod}}
steps:
  - at: 0s
    badReboot: {node: staging-0, mode: DiesLater, delay: 3m}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: staging}
      spec:
        canary: 1
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        maxFailures: 1
        maxUnavailable: 2
        nodeSelector: {matchLabels: {role: staging}}
        soak: 10s
  - at: 10m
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
  - at: 15m
    cordon: {node: staging-0}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "prod")
