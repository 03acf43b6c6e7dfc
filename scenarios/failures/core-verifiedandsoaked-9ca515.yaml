apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-verifiedandsoaked-9ca515
description: 'VerifiedAndSoaked: soak cut short. Found in run 7072 of fuzz core, seed 506.'
controller: core
seed: 38601400640
duration: 47m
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
        nodeSelector: {matchLabels: {role: member}}
        soak: 20s
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "kernel" && n.metadata.annotations["quorate.dev/work"].contains("Soaking") && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    patch:
      kind: Node
      name: node-0
      merge: {metadata: {annotations: {state.quorate.dev/kernel: '{broken'}}}
