apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-slotkept-7dce5b
description: 'SlotKept: slot freed early. Found in run 14514 of fuzz core, seed 503.'
controller: core
seed: 475072398170
duration: 17m
timing: {podStart: 8s, podRun: 1s, podStop: 1m}
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 1, maxUnavailable: 1, staticOn: {role: member}}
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
  - at: 0s
    delete: {kind: Pod, namespace: etcd, selector: {matchLabels: {app: etcd}}}
  - at: 4s
    clockSkew: {node: node-0, behind: 10m, for: 14m}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Running")
    delete: {kind: Pod, namespace: etcd, selector: {matchLabels: {app: etcd}}}
