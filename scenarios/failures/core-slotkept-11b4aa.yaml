apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-slotkept-11b4aa
description: 'SlotKept: uncordoned under a reboot. Found in run 5328 of fuzz core, seed 104.'
controller: core
seed: 835747303762
duration: 27m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    badReboot: {mode: Late, delay: 1m30s, for: 11m40s}
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "tuning" && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    after: 30s
    delete: {kind: NodeRollout, name: tuning, propagationPolicy: Foreground}
