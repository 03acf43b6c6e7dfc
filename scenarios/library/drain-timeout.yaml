apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: drain-timeout
description: >
  A budget blocks a drain past its timeout. The rollout fails, gives the node back, updates the other and
  then stops writing. When an administrator deletes the pod, it resumes by itself.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: db, namespace: apps, labels: {app: db}}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db-budget, namespace: apps}
      spec:
        minAvailable: 1
        selector: {matchLabels: {app: db}}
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
        drain: {force: true, timeout: 1m}
  - at: 12m
    delete: {kind: Pod, namespace: apps, name: db}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "DrainTimeout")
    within: 1m10s
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
catches:
  - {controller: hot-loop-after-drain-timeout, invariant: Quiescence}
