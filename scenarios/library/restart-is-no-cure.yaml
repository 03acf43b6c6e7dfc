apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: restart-is-no-cure
description: >
  A member is down beforehand, and its restart does not cure it. The interrupt takes minutes to start.
  Five minutes after the restart the node is finished anyway, and the member goes on counting as down.
duration: 25m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: etcd, pool: a}}
    - {name: old, count: 2, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-0, mode: NotReady}
  - at: 0s
    failPods: {selector: {quorate.dev/stage: interrupt}, mode: NeverStart, for: 270s}
  - at: 10s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {pool: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
expect:
  - eventually:
      kind: NodeRollout
      name: etcd
      cel: object.status.waiting.exists(w, w.reason == "MembersNotReady")
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
