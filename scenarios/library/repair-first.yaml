apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: repair-first
description: >
  One etcd member is down, so no other may be restarted. The rollout goes to that one first, since
  the other two are enough for the quorum.
duration: 30m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    failPods: {namespace: etcd, node: cp-2, mode: NotReady, for: 1m}
  - at: 10s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        config: {etcd.yaml: "revision: 2"}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
expect:
  - eventually:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-2")
    within: 20s
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
