apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: repeat-called-off
description: repeatInterval is set by mistake and removed a minute later, while no window is open. No node is rebooted for it.
duration: 30h
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
  - at: 4h
    patch:
      kind: NodeRollout
      name: os
      merge: {spec: {repeatInterval: 1h, windows: [{end: '03:00', start: '02:00'}]}}
  - at: 4h1m
    patch: {kind: NodeRollout, name: os, merge: {spec: {repeatInterval: null}}}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" && timestamp(p.metadata.creationTimestamp).getHours() == 2)
