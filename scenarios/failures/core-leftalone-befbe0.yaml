apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-leftalone-befbe0
description: 'LeftAlone: started a node that had to be left alone. Found in run 16321 of fuzz core, seed 10202.'
controller: core
seed: 395402594829
duration: 19m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        interrupt: {type: Reboot}
        maxUnavailable: 2
        nodeSelector: {matchLabels: {role: member}}
  - at: 4s
    apiFault: {delay: 25s, for: 1m}
  - at: 4s
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {paused: true}}}
  - at: 0s
    cordon: {node: node-1, for: 40s}
  - at: 0s
    apiFault: {kind: Pod, delay: 4s, for: 5s}
