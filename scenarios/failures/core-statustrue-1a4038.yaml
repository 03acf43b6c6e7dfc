apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-statustrue-1a4038
description: 'StatusTrue: wrong phase. Found in run 1988 of fuzz core, seed 10001.'
controller: core
seed: 588925969347
duration: 33m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec: {interrupt: {type: Reboot}, nodeSelector: {matchLabels: {role: member}}}
  - when:
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
    watchBreak: {kind: Node, for: 2m30s}
  - when:
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
    patch:
      kind: Node
      name: node-1
      merge: {metadata: {annotations: {quorate.dev/reset: "true"}}}
