apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: new-node-waits-for-window
description: >
  The autoscaler adds an empty GPU node at noon. It gets its driver at once, and not in the next
  window.
duration: 14h
cluster:
  nodes:
  - name: worker
    count: 2
    labels: {role: worker}
steps:
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: os}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
      windows:
      - {start: '02:00', end: '02:40'}
- at: 12h
  apply:
    apiVersion: v1
    kind: Node
    metadata:
      name: fresh
      labels: {role: worker}
expect:
- eventually: {kind: Node, cel: '"revision.quorate.dev/os" in object.metadata.labels', name: fresh}
  within: 13h
catches:
- {controller: new-nodes-wait, invariant: NoNeedlessWait}
