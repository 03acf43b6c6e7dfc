apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-slotkept-e31edf
description: 'SlotKept: slot freed early. Found in run 12093 of fuzz core, seed 402.'
controller: core
seed: 147288185732
duration: 41m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
steps:
  - at: 3s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
  - at: 18s
    patch:
      kind: Node
      name: node-0
      merge: {metadata: {annotations: {state.quorate.dev/kernel: '{broken'}}}
