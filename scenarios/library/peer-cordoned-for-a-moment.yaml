apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: peer-cordoned-for-a-moment
description: >
  Another tool cordons a peer just as the first node is claimed, and backs off at once, as the operator
  does. The operator leaves that node alone for 15 s, so that the two do not collide again.
duration: 10m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - when:
      kind: ConfigMap
      namespace: quorate-system
      name: quorate-slots
      cel: size(object.data) == 1
    cordon: {node: worker-2, for: 2s}
expect:
  - eventually:
      kind: Node
      name: worker-0
      cel: >
        object.metadata.annotations["state.quorate.dev/kernel"].contains("notBefore") &&
        !object.spec.?unschedulable.orValue(false)
    within: 5s
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
