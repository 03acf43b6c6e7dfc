apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-quorumsafety-f5b82a
description: 'QuorumSafety: ordered an interrupt without a quorum to spare. Found in run 4549 of fuzz core, seed 8151.'
controller: core
seed: 975786912625
duration: 48m3s
timing: {podStop: 25s, reboot: 5s, shutdownGracePeriod: 30s}
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app0, namespace: apps}
      spec:
        replicas: 1
        selector: {matchLabels: {app: app0}}
        strategy: {}
        template:
          metadata: {labels: {app: app0}}
          spec: {containers: [{name: app0, image: 'example.test/app0:v1', resources: {}}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 3
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    failPods:
      namespace: etcd
      selector: {matchLabels: {app: etcd}}
      mode: LateStatus
      delay: 1m30s
      for: 7m3s
  - at: 4s
    watchBreak: {for: 2m30s}
  - at: 5s
    rebootNode: {node: node-2, announce: 30s, down: 1m}
