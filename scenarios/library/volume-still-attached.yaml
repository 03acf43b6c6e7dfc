apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: volume-still-attached
description: >
  Volumes that no pod uses are still attached to both nodes. The first node is rebooted once its volume
  has been detached. The second node's volume stays attached, and that node is rebooted after five
  minutes.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
  objects:
    - apiVersion: storage.k8s.io/v1
      kind: VolumeAttachment
      metadata: {name: disk-0}
      spec: {attacher: csi.example.test, nodeName: worker-0, source: {persistentVolumeName: pv-0}}
    - apiVersion: storage.k8s.io/v1
      kind: VolumeAttachment
      metadata: {name: disk-1}
      spec: {attacher: csi.example.test, nodeName: worker-1, source: {persistentVolumeName: pv-1}}
    - apiVersion: v1
      kind: Pod
      metadata: {name: db, namespace: apps, labels: {app: db}}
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
        drain: {force: true}
  - at: 2m
    delete: {kind: VolumeAttachment, name: disk-0}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.node == "worker-0" && w.reason == "VolumesAttached")
    within: 1m
  - eventually:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0")
    within: 3m
  - never:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        timestamp(p.metadata.creationTimestamp) < timestamp("2000-01-01T00:04:30Z"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
catches:
  - {controller: ignores-volumes, invariant: DrainBeforeReboot}
