apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-116878
description: 'StatusTrue: wrong count. Found in run 24 of fuzz core, seed 102.'
controller: core
seed: 144272343526
duration: 43m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  controllerOn: node-0
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    badReboot: {mode: DiesLater, delay: 20s, for: 12m}
  - at: 0s
    autoscaler: {notReadyFor: 1m, for: 12m}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Succeeded")
    after: 30s
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {app.conf: "3"}}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Running")
    after: 30s
    crashController: {down: 1m40s}
