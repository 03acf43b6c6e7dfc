apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-1e39aa
description: 'StatusTrue: wrong count. Found in run 9673 of fuzz core, seed 107.'
controller: core
seed: 75668961143
duration: 27m
timing: {podStop: 500ms, reboot: 2m30s}
cluster:
  nodes:
    - {name: east, count: 1, labels: {role: member, topology.kubernetes.io/zone: east}}
    - {name: west, count: 2, labels: {role: member, topology.kubernetes.io/zone: west}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {env: [{name: FAIL_ON, value: west-0}], image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 3
        nodeSelector: {matchLabels: {role: member}}
        topologyKey: topology.kubernetes.io/zone
  - at: 0s
    autoscaler: {notReadyFor: 20s, for: 12m}
  - when:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Blocked"
    after: 30s
    crashController: {down: 500ms, staleBy: 2m}
