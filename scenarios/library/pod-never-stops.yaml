apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: pod-never-stops
description: >
  A kubelet takes six minutes to report that an evicted pod has stopped. The node is not rebooted
  meanwhile, and status names the pod once its grace period has passed.
duration: 12m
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
steps:
  - at: 0s
    failPods: {namespace: apps, mode: LateStatus, delay: 6m, for: 6m}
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
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-0" && w.reason ==
        "DrainBlocked")
    within: 2m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
