apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: quorum-has-outgrown-its-size
description: >
  A cluster of five is still declared as three, and two members are down. The operator goes by the real
  size, so no third member is restarted until they are back.
duration: 12m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: etcd, pool: a}}
    - {name: new, count: 4, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 5, staticOn: {role: etcd}}
steps:
  - at: 0s
    patch:
      kind: Quorum
      namespace: kube-system
      name: etcd
      merge: {spec: {members: 3}}
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: new-0, mode: NotReady, for: 3m}
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: new-1, mode: NotReady, for: 3m}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {pool: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
expect:
  - always:
      kind: Pod
      namespace: kube-system
      cel: >
        size(objects.filter(p, p.metadata.labels.app == "etcd" &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >=
        3
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
