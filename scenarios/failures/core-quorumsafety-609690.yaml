apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-quorumsafety-609690
description: 'QuorumSafety: ordered an interrupt without a quorum to spare. Found in run 7096 of fuzz core, seed 106.'
controller: core
seed: 367143265762
duration: 41m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 2, maxUnavailable: 1, staticOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        config: {app.conf: "1", net.conf: "1"}
        configInterrupts: {net.conf: {services: [app], type: RestartServices}}
        installer: {image: 'example.test/kernel-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.status.phase == "Running")
    after: 30s
    patch:
      kind: Node
      name: node-0
      merge: {metadata: {annotations: {quorate.dev/work: '{broken'}}}
