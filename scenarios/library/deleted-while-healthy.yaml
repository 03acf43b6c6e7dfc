apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: deleted-while-healthy
description: >
  An administrator deletes a node that is Ready and soaking. Nothing suggests that the change
  harmed it, so it is no failure and the rollout goes on.
duration: 14m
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
        soak: 5m
  - when:
      kind: Node
      name: worker-0
      cel: object.metadata.annotations["quorate.dev/work"].contains('Soaking')
    after: 2m
    delete: {kind: Node, name: worker-0}
expect:
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.?failedNodes.orValue(0) > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
