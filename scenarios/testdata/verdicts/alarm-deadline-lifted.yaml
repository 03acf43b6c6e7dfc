apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: alarm-deadline-lifted
description: >
  A deadline is removed after it was missed. Status goes on saying that it was.
seed: 461054036389
duration: 8m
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
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
        progressDeadline: 20s
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "kernel" && n.metadata.annotations["quorate.dev/work"].contains("Draining"))
    after: 30s
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {progressDeadline: null}}}
