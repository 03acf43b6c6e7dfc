apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-leftalone-923e9d
description: 'LeftAlone: changed the state of a later release. Found in run 12304 of fuzz core, seed 105.'
controller: core
seed: 74642379510
duration: 25m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {services: [kubelet], type: RestartServices}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    patch:
      kind: Node
      name: node-0
      merge: {metadata: {annotations: {state.quorate.dev/kernel: '{"v":99,"unfinished":true}'}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.status.phase == "Pending")
    delete: {kind: NodeRollout, name: kernel}
