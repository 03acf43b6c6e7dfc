apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: service-takes-members
description: >
  Restarting containerd takes a node's etcd member down, and the member's probe shows that only 30 s
  later. The slot is held long enough to see it, and then until the member is back.
duration: 20m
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
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    after: 30s
    failPods: {namespace: etcd, selector: {app: etcd}, node: worker-0, mode: NotReady, for: 60s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-1" && p.status.phase == "Running")
    after: 30s
    failPods: {namespace: etcd, selector: {app: etcd}, node: worker-1, mode: NotReady, for: 60s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-2" && p.status.phase == "Running")
    after: 30s
    failPods: {namespace: etcd, selector: {app: etcd}, node: worker-2, mode: NotReady, for: 60s}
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
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: trusts-restarted-services, invariant: SlotKept}
