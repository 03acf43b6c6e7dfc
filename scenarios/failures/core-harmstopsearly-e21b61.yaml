apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-harmstopsearly-e21b61
description: 'HarmStopsEarly: a change that breaks nodes goes on. Found in run 2533 of fuzz core, seed 103.'
controller: core
seed: 471190460966
duration: 33m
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
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    badReboot: {mode: DiesLater, delay: 20s, for: 12m}
  - at: 0s
    autoscaler: {notReadyFor: 4m, replaceAfter: 2m, for: 12m}
