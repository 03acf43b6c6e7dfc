apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: alarm-first-node-removed
description: >
  An autoscaler removes the first nodes to finish. The rollout has been under way for long enough all the same.
seed: 43891541362
duration: 12m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        installer: {image: 'example.test/driver-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "tuning")
    autoscaler: {notReadyFor: 10s, replaceAfter: 30s, for: 7m}
