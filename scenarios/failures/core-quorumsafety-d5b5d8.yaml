apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-quorumsafety-d5b5d8
description: 'QuorumSafety: ordered an interrupt without a quorum to spare. Found in run 14450 of fuzz core, seed 8121.'
controller: core
seed: 440337974499
duration: 41m
timing: {podStop: 1m, reboot: 25s}
cluster:
  nodes:
    - {name: east, count: 1, labels: {role: member, topology.kubernetes.io/zone: east}}
    - {name: west, count: 2, labels: {role: member, topology.kubernetes.io/zone: west}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app0, namespace: kube-system}
      spec:
        replicas: 2
        selector: {matchLabels: {app: app0}}
        strategy: {}
        template:
          metadata: {labels: {app: app0}}
          spec: {containers: [{name: app0, image: 'example.test/app0:v1', resources: {}}]}
    - apiVersion: v1
      kind: Pod
      metadata: {name: app1, labels: {app: app1}, namespace: apps}
      spec:
        containers:
          - {name: app1, image: 'example.test/app1:v1', resources: {}}
        nodeName: east-0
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
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "kernel" && n.metadata.annotations["quorate.dev/work"].contains("Settling") && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    patch:
      kind: Node
      name: east-0
      merge: {metadata: {annotations: {quorate.dev/work: '{broken'}}}
