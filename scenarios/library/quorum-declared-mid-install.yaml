apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: quorum-declared-mid-install
description: >
  The Quorum is declared while the first installer runs, and the operator is down until etcd is back from
  the restart by that installer. That restart is the one that was wanted, so the operator does not wait
  for another.
duration: 20m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    delete: {kind: Quorum, namespace: kube-system, name: etcd}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 3s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: etcd, namespace: kube-system}
      spec: {members: 3, selector: {matchLabels: {app: etcd}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Succeeded")
    crashController: {down: 30s}
expect:
  - always:
      kind: Pod
      namespace: kube-system
      cel: >
        size(objects.filter(p, p.metadata.labels.app == "etcd" &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >=
        2
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
