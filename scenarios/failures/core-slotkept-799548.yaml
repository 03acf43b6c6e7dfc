apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-slotkept-799548
description: 'SlotKept: slot freed early. Found in run 2957 of fuzz core, seed 403.'
controller: core
seed: 864966750276
duration: 17m
timing: {podStart: 200ms, podRun: 45s, reboot: 5s}
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 1, maxUnavailable: 1, staticOn: {role: member}}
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
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.status.phase == "Running")
    failPods: {namespace: etcd, selector: {matchLabels: {app: etcd}}, mode: NotReady, for: 7m}
  - at: 0s
    failPods:
      namespace: etcd
      selector: {matchLabels: {app: etcd}}
      node: node-0
      mode: LateStatus
      delay: 20s
      for: 14m
  - at: 4s
    rebootNode: {node: node-0, down: 1m}
