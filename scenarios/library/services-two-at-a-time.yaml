apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: services-two-at-a-time
description: >
  Services are restarted on three member nodes that maxUnavailable allows all at once, and one node is
  excluded just after its restart. Its member may not show the harm yet, so it still counts as down for a
  minute.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [containerd]}
        maxUnavailable: 3
  - when:
      kind: Node
      name: worker-0
      cel: object.metadata.annotations["quorate.dev/work"].contains("Settling")
    patch:
      kind: Node
      name: worker-0
      merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}
  - when:
      kind: Node
      name: worker-0
      cel: object.metadata.annotations["quorate.dev/work"].contains("Settling")
    after: 30s
    failPods: {namespace: etcd, node: worker-0, mode: NotReady, for: 30s}
expect:
  - always:
      kind: Pod
      namespace: etcd
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
