apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-328252
description: 'StatusTrue: wrong count. Found in run 3083 of fuzz core, seed 104.'
controller: core
seed: 100641385028
duration: 25m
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
  - at: 4s
    informerLag: {delay: 1m10s, for: 2m30s}
  - at: 5s
    patch: {kind: Node, name: node-0, merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}}
