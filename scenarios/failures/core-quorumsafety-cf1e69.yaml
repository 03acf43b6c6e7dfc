apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-quorumsafety-cf1e69
description: 'QuorumSafety: ordered an interrupt without a quorum to spare. Found in run 799 of fuzz core, seed 402.'
controller: core
seed: 64288337548
duration: 29m15s
timing: {podStart: 200ms, podRun: 45s, reboot: 25s}
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
  - at: 1m
    delete: {kind: Pod, namespace: etcd, selector: {matchLabels: {app: etcd}}}
