apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-quiescence-69bc90
description: 'Quiescence: keeps writing Node. Found in run 7956 of fuzz core, seed 10101.'
controller: core
seed: 257820764867
duration: 41m
timing: {podStart: 8s, podRun: 45s, reboot: 2m30s}
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: member}}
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
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Running")
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: added-0, labels: {kubernetes.io/hostname: added-0, role: member}}
      spec: {taints: [{effect: NoSchedule, key: example.test/not-set-up}]}
  - at: 4s
    delete: {kind: Node, name: node-0}
  - at: 15s
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: added-0, labels: {kubernetes.io/hostname: added-0, role: member}}
      spec: {}
  - afterWrite: 9
    apiFault: {kind: ConfigMap, error: Forbidden, for: 1m}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Running")
    delete: {kind: Node, name: node-1}
