apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-drainbeforereboot-889898
description: 'DrainBeforeReboot: installed before the drain. Found in run 2059 of fuzz core, seed 102.'
controller: core
seed: 188888212713
duration: 21m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: NodeRollout
      name: kernel
      cel: object.status.revision == 1 && object.status.updatedNodes > 0
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {net.conf: "2"}}}}
  - when:
      kind: NodeRollout
      name: kernel
      cel: object.status.revision == 2 && object.status.updatedNodes > 0
    patch:
      kind: NodeRollout
      name: kernel
      merge:
        spec: {configInterrupts: {net.conf: {services: null, staticPods: null, type: Reboot}}}
