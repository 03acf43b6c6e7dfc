apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: repairs-take-turns
description: >
  Every member reads unready for five minutes, so each node may be repaired. A member that has
  just been restarted is still down when its node is uncordoned, and the next has to wait for it.
duration: 20m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    failPods: {namespace: etcd, selector: {app: etcd}, mode: NotReady, for: 5m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
        maxUnavailable: 3
expect:
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
