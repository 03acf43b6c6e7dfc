apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: embedded-etcd
description: >
  Three servers run etcd as a host process, so no Quorum can select it. One is dead, and counts
  against maxUnavailable, so no second one is rebooted.
duration: 15m
cluster:
  nodes:
    - {name: server, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    rebootNode: {node: server-2}
  - at: 5m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 1
        canary: 1
        maxFailures: 1
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "server-2" &&
        w.reason == "NodeNotReady")
catches:
  - {controller: ignores-down-nodes, invariant: DisruptionBudget}
