apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: services-restarted-then-failed
description: >
  An interrupt restarts a service, and then fails on a static pod that does not exist. The rollout is
  deleted at once. The service may have taken etcd down, so the node still keeps its slot for a minute.
duration: 8m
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
      metadata: {name: tuning}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        config: {app.conf: workers=2, etcd.yaml: "revision: 1"}
        configInterrupts:
          app.conf: {type: RestartServices, services: [app]}
          etcd.yaml: {type: RestartStaticPods, staticPods: [etcd-events]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Failed")
    after: 1s
    delete: {kind: NodeRollout, name: tuning}
expect:
  - eventually:
      kind: NodeRollout
      name: tuning
      cel: object.status.conditions.exists(c, c.reason == "Deleting")
  - atEnd:
      kind: NodeRollout
      cel: size(objects) == 0
  - atEnd:
      kind: Node
      cel: objects.all(n, !("quorate.dev/held-by" in n.metadata.labels))
