apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-installedasrecorded-3171c8
description: 'InstalledAsRecorded: not rebooted. Found in run 1146 of fuzz core, seed 10004.'
controller: core
seed: 983368146143
duration: 25m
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
        config: {app.conf: "1", net.conf: "1"}
        configInterrupts: {'*.conf': {type: Reboot}}
        interrupt: {drain: false, services: [kubelet], type: RestartServices}
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: NodeRollout
      name: kernel
      cel: object.status.updatedNodes > 0
    after: 30s
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {installer: {env: null, image: 'example.test/kernel-installer:v1'}}}
