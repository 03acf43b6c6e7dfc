apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-rolloutcompletes-706b7d
description: 'RolloutCompletes: not all of its nodes have the latest revision. Found in run 14788 of fuzz core, seed 401.'
controller: core
seed: 598459213828
duration: 32m
cluster:
  nodes:
    - {name: east, count: 2, labels: {role: member, topology.kubernetes.io/zone: east}}
    - {name: west, count: 3, labels: {role: member, topology.kubernetes.io/zone: west}}
  quorums:
    - {name: zk, namespace: data, members: 5, statefulSetOn: {role: member}}
  objects:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: zk, namespace: data}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: zk}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {topology.kubernetes.io/zone: west}}
  - when:
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
    autoscaler: {node: west-2, notice: 2s, for: 2m30s}
