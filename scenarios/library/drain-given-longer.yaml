apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: drain-given-longer
description: >
  A drain times out behind a budget, and an administrator gives it an hour. The failure is cleared
  and the drain goes on, still waiting for the budget.
duration: 10m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: db, namespace: apps, labels: {app: db}}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db, namespace: apps}
      spec:
        minAvailable: 0
        selector: {matchLabels: {app: db}}
steps:
  - at: 0s
    pdbStall: {namespace: apps, name: db, for: 6m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        drain: {force: true, timeout: 62s}
  - at: 3m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {drain: {timeout: 1h}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-0" && w.reason ==
        "DrainTimeout")
    within: 1m10s
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
