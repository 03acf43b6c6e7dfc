apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: permission-expires
description: >
  An installer that would restart an etcd member starts two minutes late, by which time another
  node is down. It gets no permit and does nothing, and the operator asks again later.
duration: 30m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    failPods: {namespace: quorate-system, mode: NeverStart, for: 2m}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        config: {etcd.yaml: "revision: 2"}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - at: 30s
    rebootNode: {node: cp-2, down: 5m}
expect:
  - eventually:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.status.initContainerStatuses.exists(c, c.state.terminated.exitCode == 75))
  - always:
      kind: Pod
      namespace: etcd
      cel: >
        size(objects.filter(p, p.status.conditions.exists(c, c.type == "Ready" &&
        c.status == "True"))) >= 2
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
