apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: alarm-config-restored
description: >
  The ConfigMap is edited just as a node is claimed. The node goes on at its next poll after the repair.
seed: 253096664075
duration: 10m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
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
      kind: ConfigMap
      namespace: quorate-system
      name: kernel-config
      cel: "true"
    patch:
      kind: ConfigMap
      namespace: quorate-system
      name: kernel-config
      merge: {data: {app.conf: edited}}
