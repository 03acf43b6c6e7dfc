apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: invalid-spec-before-verify
description: >
  A typo makes the spec invalid while a node reboots. The node stays cordoned, since verify has
  not run.
duration: 10m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        verify: {image: example.test/verify:v1}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    after: 10s
    patch:
      kind: NodeRollout
      name: os
      merge: {spec: {windows: [{start: "01:00", end: "02:00", timeZone: Europe/Pariss}]}}
expect:
  - atEnd: {kind: Node, name: worker-0, cel: object.spec.unschedulable}
