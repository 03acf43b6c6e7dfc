apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-noneedlessinterrupt-d3cef1
description: 'NoNeedlessInterrupt: interrupted twice. Found in run 9583 of fuzz core, seed 106.'
controller: core
seed: 605714249069
duration: 17m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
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
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Succeeded")
    after: 300ms
    patch:
      kind: Node
      name: node-0
      merge: {metadata: {annotations: {state.quorate.dev/kernel: '{broken'}}}
  - at: 0s
    apiFault: {verb: create, kind: Pod, delay: 12s, for: 2m30s}
