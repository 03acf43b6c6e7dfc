apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-disruptionbudget-609ade
description: 'DisruptionBudget: too many new nodes at once. Found in run 1717 of fuzz core, seed 10005.'
controller: core
seed: 652495527762
duration: 42m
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
        nodeSelector: {}
        startupTaints: [example.test/not-set-up]
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Running")
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: spare-a, labels: {kubernetes.io/hostname: spare-a, role: member}}
      spec: {taints: [{effect: NoSchedule, key: example.test/not-set-up}]}
  - at: 50s
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: spare-b, labels: {kubernetes.io/hostname: spare-b, role: member}}
      spec: {taints: [{effect: NoExecute, key: example.test/not-set-up}]}
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "kernel" && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    watchBreak: {kind: Node, for: 2m30s}
