apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: bare-pod-kept
description: >
  A pod has no controller, so nothing would recreate it. Unless drain.force is set, the drain waits for
  the pod and names it, as kubectl drain does.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: notebook, namespace: apps, labels: {app: notebook}}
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
expect:
  - always:
      kind: Pod
      namespace: apps
      name: notebook
      cel: >
        !has(object.metadata.deletionTimestamp)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "DrainBlocked" && w.message.contains("apps/notebook"))
catches:
  - {controller: forces-by-default, invariant: DrainBeforeReboot}
