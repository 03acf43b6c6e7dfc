apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: max-failures
description: >
  An installer fails on the first two nodes, and maxUnavailable has room for a third. With maxFailures at
  two, no node starts once both have failed.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 6, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1, env: [{name: FAIL_ON, value: "worker-0,worker-1"}]}
        interrupt: {type: Reboot}
        maxUnavailable: 3
        maxFailures: 2
expect:
  - atEnd:
      kind: NodeRollout
      name: driver
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "TooManyFailures")
  - atEnd:
      kind: NodeRollout
      name: driver
      cel: object.status.failedNodes == 2 && object.status.updatedNodes == 1
