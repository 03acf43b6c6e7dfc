apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-nothingleftbehind-3b4f59
description: 'NothingLeftBehind: held without a slot. Found in run 3695 of fuzz core, seed 504.'
controller: core
seed: 937231100378
duration: 23m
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
        installer: {env: [{name: FAIL_ON, value: '*'}], image: 'example.test/kernel-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: ConfigMap
      namespace: quorate-system
      name: quorate-slots
      cel: "true"
    delete: {kind: ConfigMap, namespace: quorate-system, name: quorate-slots}
  - at: 0s
    watchBreak: {kind: ConfigMap, for: 7m}
