apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: evict-forever
description: >
  A Deployment with a nodeName puts its pod back on the cordoned node after each eviction. After a
  few tries the drain leaves it alone, and names it.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: pinned, namespace: apps}
      spec:
        replicas: 1
        selector: {matchLabels: {app: pinned}}
        template:
          metadata: {labels: {app: pinned}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
            nodeName: worker-0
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
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "DrainBlocked" && w.message.contains("apps/pinned"))
  - atEnd:
      kind: Pod
      namespace: apps
      cel: size(objects) == 1 && !has(objects[0].metadata.deletionTimestamp)
catches:
  - {controller: evicts-for-ever, invariant: EvictionsEnd}
