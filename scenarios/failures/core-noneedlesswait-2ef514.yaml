apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-noneedlesswait-2ef514
description: 'NoNeedlessWait: needless wait for probes. Found in run 12226 of fuzz core, seed 10202.'
controller: core
seed: 607844256105
duration: 21m
timing: {podStart: 200ms, podStop: 25s, reboot: 2m30s}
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
  - when:
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
    rebootNode: {node: node-0, down: 5s}
