apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-65e2ad
description: 'StatusTrue: wrong count. Found in run 870 of fuzz core, seed 8111.'
controller: core
seed: 110018452757
duration: 19m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 1, maxUnavailable: 1, statefulSetOn: {role: member}}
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
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "kernel" && n.metadata.annotations["quorate.dev/work"].contains("Settling") && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    delete: {kind: Node, name: node-1}
  - at: 0s
    delete: {kind: Node, name: node-0}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.status.phase == "Running")
    drain: {node: node-1, for: 10s}
