apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-canaryfirst-266f52
description: 'CanaryFirst: started before the canaries finished. Found in run 13849 of fuzz core, seed 8152.'
controller: core
seed: 817556299361
duration: 21m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        canary: 2
        installer: {image: 'example.test/kernel-installer:v1'}
        maxUnavailable: 3
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: Pod
      cel: objects.exists(p, has(p.metadata.deletionTimestamp))
    patch: {kind: Node, name: node-0, merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}}
