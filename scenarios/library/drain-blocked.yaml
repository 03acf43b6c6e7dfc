apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: drain-blocked
description: >
  A pod keeps data in an emptyDir, and the rollout may not delete such data. The drain waits
  and names the pod, until the option is changed.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: scratch, namespace: apps}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
        volumes: [{name: tmp, emptyDir: {}}]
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
        drain: {force: true, deleteEmptyDirData: false}
  - at: 10m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {drain: {deleteEmptyDirData: true, disableEviction: true, gracePeriod: 1500ms}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" &&
        object.status.conditions.exists(c, c.message.contains("apps/scratch uses emptyDir"))
    within: 10s
  - eventually:
      kind: Pod
      namespace: apps
      name: scratch
      cel: object.metadata.deletionGracePeriodSeconds == 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Complete" &&
        object.status.updatedNodes == 1 &&
        object.status.revision == 1
