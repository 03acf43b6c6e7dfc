apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-slotkept-05bb95
description: 'SlotKept: slot freed early. Found in run 6840 of fuzz core, seed 105.'
controller: core
seed: 678116398270
duration: 53m
timing: {podRun: 45s, podStop: 500ms, reboot: 5s}
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app0, namespace: apps}
      spec:
        replicas: 2
        selector: {matchLabels: {app: app0}}
        strategy: {}
        template:
          metadata: {labels: {app: app0}}
          spec: {containers: [{name: app0, image: 'example.test/app0:v1', resources: {}}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        config: {etcd.yaml: "1", net.conf: "1"}
        configInterrupts: {'*.conf': {type: Reboot}}
        drain: {force: false, gracePeriod: 0s}
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        installer: {image: 'example.test/driver-installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 2
        nodeSelector: {matchLabels: {role: member}}
        progressDeadline: 45s
