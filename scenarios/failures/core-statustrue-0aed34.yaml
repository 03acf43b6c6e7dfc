apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-0aed34
description: 'StatusTrue: wrong count. Found in run 7118 of fuzz core, seed 8151.'
controller: core
seed: 429677294147
duration: 37m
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
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "kernel" && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    delete: {kind: Node, name: node-0}
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "kernel" && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {net.conf: "2"}}}}
  - when:
      kind: Pod
      cel: objects.exists(p, has(p.metadata.deletionTimestamp))
    crashController: {down: 500ms}
