apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: invalid-mid-rollout
description: >
  The spec turns invalid while one node waits for its installer to start. Nothing more is done to
  that node until the spec is corrected.
duration: 20m
timing: {podStart: 10s}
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
        interrupt: {type: Reboot}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install")
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {configInterrupts: {"[": {type: Reboot}}}}
  - at: 5m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {configInterrupts: null}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "InvalidSpec")
    within: 30s
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
