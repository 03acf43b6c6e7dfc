apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-leftalone-f711b1
description: 'LeftAlone: worked on a node that had to be left alone. Found in run 184 of fuzz core, seed 4.'
controller: core
seed: 348141578162
duration: 41m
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
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: NodeRollout
      name: kernel
      cel: object.status.updatedNodes > 0
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {etcd.yaml: "1"}}}}
  - when:
      kind: NodeRolloutRevision
      name: kernel-2
      cel: "true"
    patch:
      kind: NodeRolloutRevision
      name: kernel-2
      merge: {spec: {lifecycleState: Archived}}
