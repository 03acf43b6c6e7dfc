apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: two-quorums-in-one-namespace
description: >
  Each node runs two etcd clusters in kube-system, and the change restarts only the second. The first
  stays healthy throughout, which must not be taken to mean that the second has recovered.
duration: 12m
timing: {podStop: 45s, podRun: 1s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
    - {name: events, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: events}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [events]}
expect:
  - always:
      kind: Pod
      namespace: kube-system
      cel: >
        size(objects.filter(p, p.metadata.labels.app == "events" &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >=
        2
  - atEnd:
      kind: NodeRollout
      name: events
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
