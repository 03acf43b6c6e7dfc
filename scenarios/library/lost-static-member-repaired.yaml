apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: lost-static-member-repaired
description: >
  A bad manifest has left a static member unready and without its label, and a second member is down too.
  The Quorum remembers which node that member was on, so that node is worked on as a repair.
duration: 18m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: etcd, pool: a}}
    - {name: old, count: 2, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    failPods: {namespace: kube-system, node: cp-0, mode: NotReady, for: 8m}
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: old-0, mode: NotReady, for: 8m}
  - at: 1s
    patch:
      kind: Pod
      namespace: kube-system
      name: etcd-cp-0
      merge: {metadata: {labels: {app: null}}}
  - at: 10s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {pool: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - at: 8m
    patch:
      kind: Pod
      namespace: kube-system
      name: etcd-cp-0
      merge: {metadata: {labels: {app: etcd}}}
expect:
  - eventually:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Succeeded")
    within: 2m
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
