apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: failed-node-deleted
description: >
  A node whose installer keeps failing is deleted. The failure is remembered, and no other node
  starts until maxFailures is raised.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1, env: [{name: FAIL_ON, value: worker-0}]}
        interrupt: {type: Reboot}
  - at: 3m
    delete: {kind: Node, name: worker-0}
  - at: 10m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {maxFailures: 2}}
expect:
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.metadata.generation == 1 && object.status.updatedNodes > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.updatedNodes == 2
