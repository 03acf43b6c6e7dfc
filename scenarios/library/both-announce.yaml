apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: both-announce
description: >
  Another tool cordons cp-2 in the instant after the operator has checked the quorum. The check that
  follows the operator's own cordon sees this, and the operator releases its node.
duration: 30m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - when:
      kind: ConfigMap
      namespace: quorate-system
      name: quorate-slots
      cel: size(object.data) == 1
    rebootNode: {node: cp-2, announce: 5s, down: 1m}
expect:
  - eventually:
      kind: Node
      name: cp-0
      cel: object.metadata.annotations["state.quorate.dev/kernel"].contains("notBefore")
    within: 5s
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
