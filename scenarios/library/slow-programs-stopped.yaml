apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: slow-programs-stopped
description: >
  Every program takes seven minutes. The first node is excluded while its installer runs, and a new
  revision is made while the second node's verify runs. Neither program is waited for.
duration: 35m
timing: {podRun: 7m}
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: None}
        verify: {image: example.test/verify:v1}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    patch:
      kind: Node
      name: worker-0
      merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "verify" &&
        p.spec.nodeName == "worker-1" && p.status.phase == "Running")
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {installer: {image: example.test/installer:v2}}}
expect:
  - eventually:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-1")
    within: 1m
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.?failedNodes.orValue(0) > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
