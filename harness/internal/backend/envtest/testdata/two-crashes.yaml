apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: two-crashes
description: >
  The controller dies between two writes and comes back on an older view. It dies again as soon as
  it has permitted the reboot, and misses it. The node is rebooted once.
duration: 5m
timing: {podStart: 500ms, podRun: 2s, podStop: 2s, reboot: 4s}
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
steps:
  - at: 0s
    crashController: {afterWrites: 4, down: 1s, staleBy: 2s}
  - at: 2s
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
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        "quorate.dev/permit" in p.metadata.annotations)
    after: 100ms
    crashController: {down: 12s}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
catches:
  - {controller: forgets-reboot, invariant: NoNeedlessInterrupt}
