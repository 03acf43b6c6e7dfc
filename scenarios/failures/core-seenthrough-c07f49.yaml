apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-seenthrough-c07f49
description: 'SeenThrough: let go at its reboot. Found in run 1741 of fuzz core, seed 10003.'
controller: core
seed: 121358059405
duration: 33m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 2, maxUnavailable: 1, staticOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec: {interrupt: {type: Reboot}, nodeSelector: {matchLabels: {role: member}}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec: {interrupt: {type: Reboot}, nodeSelector: {matchLabels: {role: member}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "driver" && p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.status.phase == "Running")
    failPods: {namespace: etcd, selector: {matchLabels: {app: etcd}}, mode: Exit, for: 20s}
