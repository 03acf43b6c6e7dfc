apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cordon-and-broken-watch
description: >
  An administrator has cordoned one of two nodes, and the watch of pods breaks during the
  rollout. Both nodes are rebooted once, the cordoned one only after the administrator is done.
duration: 5m
timing: {podStart: 500ms, podRun: 2s, podStop: 2s, reboot: 4s}
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    cordon: {node: worker-0, for: 30s}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install")
    watchBreak: {kind: Pod, for: 5s}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
catches:
  - {controller: always-uncordons, invariant: CordonOwnership}
