apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: default-class-after-claim}
description: >
  A claim that comes before the default class is given that class. One that asks for a missing class by the
  old annotation stays pending, and so does one with a selector.
duration: 5m
cluster:
  nodes: [{name: worker}]
  objects:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: early}
      spec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: disks, annotations: {storageclass.beta.kubernetes.io/is-default-class: "true"}}
      provisioner: disks.example.test
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: annotated, annotations: {volume.beta.kubernetes.io/storage-class: missing}}
      spec: *claim
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: selective}
      spec: {<<: *claim, selector: {matchLabels: {tier: fast}}}
expect:
  - atEnd:
      kind: PersistentVolumeClaim
      name: early
      cel: object.spec.?storageClassName.orValue("") == "disks" && object.status.phase == "Bound"
  - atEnd: {kind: PersistentVolumeClaim, name: annotated, cel: object.status.phase == "Pending" && !has(object.spec.storageClassName)}
  - atEnd: {kind: PersistentVolumeClaim, name: selective, cel: object.status.phase == "Pending"}
