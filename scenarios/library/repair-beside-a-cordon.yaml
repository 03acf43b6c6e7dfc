apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: repair-beside-a-cordon
description: >
  Every member reads unready for ten minutes, and an administrator has cordoned the node of one.
  They may all be voting still, so no other is rebooted as a repair until that cordon is lifted.
duration: 18m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: etcd, pool: a}}
    - {name: old, count: 2, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: etcd}, mode: NotReady, for: 10m}
  - at: 0s
    cordon: {node: old-1, for: 5m}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {pool: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - always:
      kind: Node
      cel: size(objects.filter(n, n.spec.?unschedulable.orValue(false))) <= 1
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.message.contains("is being disturbed already"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
