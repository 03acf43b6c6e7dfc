apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: interrupt-fails-halfway
description: >
  An edit names a static pod that does not exist, so the interrupt fails after it has restarted etcd. The
  rollout is deleted at once, and keeps the node until etcd's status shows that restart.
duration: 10m
timing: {podStop: 60s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [app]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    patch:
      kind: NodeRollout
      name: etcd
      merge: {spec: {interrupt: {type: RestartStaticPods, services: null, staticPods: [etcd, etcd-events]}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Failed")
    after: 1s
    delete: {kind: NodeRollout, name: etcd}
expect:
  - eventually:
      kind: NodeRollout
      name: etcd
      cel: object.status.conditions.exists(c, c.reason == "Deleting")
  - atEnd:
      kind: NodeRollout
      cel: size(objects) == 0
  - atEnd:
      kind: Node
      cel: objects.all(n, !("quorate.dev/held-by" in n.metadata.labels))
