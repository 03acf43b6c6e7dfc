apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: protected-pods
description: >
  A training job runs on the node. The node is not started, and so nothing is evicted, until the
  job has gone, however short the drain's timeout.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: trainer, namespace: apps, labels: {job: training}}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: web, namespace: apps}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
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
        protectedPods: {matchLabels: {job: training}}
        drain: {force: true, timeout: 1m}
  - at: 10m
    delete: {kind: Pod, namespace: apps, name: trainer}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" &&
        object.status.conditions.exists(c, c.message.contains("apps/trainer"))
    within: 10s
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Failed"
  - never:
      kind: Pod
      namespace: apps
      cel: objects.map(p, p.metadata.name) == ["trainer"]
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
