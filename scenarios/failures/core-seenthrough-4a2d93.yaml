apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-seenthrough-4a2d93
description: 'SeenThrough: permit not renewed. Found in run 1189 of fuzz core, seed 9401.'
controller: core
seed: 745821249454
duration: 21m
timing: {podStart: 8s, podRun: 45s, podStop: 1m, reboot: 5s}
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: Pod
      cel: objects.exists(p, has(p.metadata.deletionTimestamp))
    after: 8s
    pauseNode: {node: node-0, for: 7m}
