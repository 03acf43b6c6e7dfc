apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: late-reboot-pending
description: >
  The pod that will reboot a node is slow to start, and another member turns unready a second
  after it is ordered. The pod gets no permit, and the reboot waits until that member is back.
duration: 30m
timing: {podStart: 18s, reboot: 2m}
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
        interrupt: {type: Reboot}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0")
    after: 1s
    failPods: {namespace: etcd, selector: {app: etcd}, node: worker-2, mode: NotReady, for: 5m}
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
  - {controller: checks-only-once, invariant: QuorumSafety}
