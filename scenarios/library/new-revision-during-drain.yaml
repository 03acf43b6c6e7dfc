apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: new-revision-during-drain
description: >
  The canary has finished, and the drains of two more nodes are waiting for a budget, when a new revision
  is made. Both are given back, since that revision has a canary of its own to pass.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: db-1, namespace: apps, labels: {app: db}}
      spec:
        nodeName: worker-1
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: db-2, namespace: apps, labels: {app: db}}
      spec:
        nodeName: worker-2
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
        drain: {force: true}
        canary: 1
        maxUnavailable: 2
  - at: 4m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {installer: {image: example.test/installer:v2}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-2" && w.reason ==
        "DrainBlocked")
    within: 3m
  - never:
      kind: Node
      cel: >
        size(objects.filter(n, n.spec.?unschedulable.orValue(false) &&
        n.metadata.annotations["quorate.dev/work"].contains('"revision":2'))) > 1 &&
        !objects.exists(n, n.metadata.labels[?"revision.quorate.dev/kernel"].orValue("") == "2")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
