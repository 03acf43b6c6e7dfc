apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: alarm-undrained-first
description: >
  A node that needs no drain overtakes one that has to wait for the first node to have survived.
seed: 776201174221
duration: 8m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
    - {name: spare, count: 1, labels: {role: spare}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {}
  - when:
      kind: NodeRollout
      name: kernel
      cel: object.status.revision == 1 && object.status.updatedNodes > 0
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {etcd.yaml: "2"}}}}
