apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: ready-while-it-stops
description: >
  etcd takes a minute to stop, and reads Ready all that time. maxUnavailable allows every node at once,
  but the next member is restarted only when the last is ready in a new container.
duration: 15m
timing: {podStop: 60s, podRun: 1s}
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
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
        maxUnavailable: 3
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
