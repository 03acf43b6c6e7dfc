apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: member-loses-its-label
description: >
  One member of five drops out of the selector. The other four would leave a majority, but where
  the fifth is cannot be told, so no node with a serving member is started until it is found.
duration: 10m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: etcd, pool: a}}
    - {name: old, count: 4, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 5, staticOn: {role: etcd}}
steps:
  - at: 0s
    patch:
      kind: Pod
      namespace: kube-system
      name: etcd-old-3
      merge: {metadata: {labels: {app: null}}}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {pool: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - at: 4m
    patch:
      kind: Pod
      namespace: kube-system
      name: etcd-old-3
      merge: {metadata: {labels: {app: etcd}}}
expect:
  - eventually:
      kind: NodeRollout
      name: etcd
      cel: object.status.waiting.exists(w, w.message.contains("matches only 4"))
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
