apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-rolloutcompletes-8e7d83
description: 'RolloutCompletes: not all of its nodes have the latest revision. Found in run 1687 of fuzz core, seed 10004.'
controller: core
seed: 122338976657
duration: 39m
timing: {podStart: 200ms, podRun: 45s, podStop: 25s, reboot: 2m30s}
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, maxUnavailable: 1, staticOn: {role: member}}
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: member}}
steps:
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        gate: {image: 'example.test/gate:v1'}
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        config: {etcd.yaml: "1", net.conf: "1"}
        configInterrupts: {'*.conf': {type: Reboot}}
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        gate: {image: 'example.test/gate:v1'}
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    failPods: {image: 'example.test/gate:v1', node: node-0, mode: NeverStart, for: 11m40s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Running")
    delete: {kind: Node, name: node-1}
