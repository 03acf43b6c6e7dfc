apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: node-not-ready
description: >
  The first node is down when the rollout begins. It is not started, and counts against a maxUnavailable
  of 2. The others go one at a time, and it is updated when it returns.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    rebootNode: {node: worker-0, down: 10m}
  - at: 1m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.updatedNodes == 2 && object.status.waiting[0].reason == "NodeNotReady"
    within: 8m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
