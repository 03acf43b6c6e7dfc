apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-harmstopsearly-562831
description: 'HarmStopsEarly: a change that breaks nodes goes on. Found in run 12325 of fuzz core, seed 107.'
controller: core
seed: 505047651343
duration: 52m
cluster:
  nodes:
    - {name: east, count: 1, labels: {role: member, topology.kubernetes.io/zone: east}}
    - {name: west, count: 2, labels: {role: member, topology.kubernetes.io/zone: west}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: cni, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: cni}}
        template:
          metadata: {labels: {app: cni}}
          spec: {containers: [{name: cni, image: 'example.test/cni:v1', resources: {}}]}
        updateStrategy: {}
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
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.status.phase == "Running" && p.spec.nodeName == "east-0")
    failPods:
      namespace: kube-system
      selector: {matchLabels: {app: cni}}
      node: east-0
      mode: Exit
      for: 3m20s
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.status.phase == "Running")
    patch:
      kind: Node
      name: east-0
      merge: {metadata: {annotations: {state.quorate.dev/kernel: '{broken'}}}
  - at: 0s
    rebootNode: {node: east-0, down: 1m}
