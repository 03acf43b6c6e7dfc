apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-leftalone-b50a17
description: 'LeftAlone: worked on a node that could not be spared. Found in run 3709 of fuzz core, seed 10303.'
controller: core
seed: 325991208838
duration: 47m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 1, staticOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        interrupt: {services: [app], type: RestartServices}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    clockSkew: {node: node-0, behind: 10m, for: 5m}
  - at: 0s
    failPods: {namespace: etcd, selector: {matchLabels: {app: etcd}}, mode: Exit, for: 20s}
