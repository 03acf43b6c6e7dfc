apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: repairs-one-at-a-time
description: >
  Two of three members have been unready for minutes, and maxUnavailable would allow every node.
  Those two may be rebooted as a repair, but not together, and the one that still serves is left
  until last.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    failPods: {namespace: etcd, node: worker-1, mode: NotReady, for: 8m}
  - at: 0s
    failPods: {namespace: etcd, node: worker-2, mode: NotReady, for: 8m}
  - at: 2m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 3
expect:
  - eventually:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-1")
    within: 3m
  - always:
      kind: Node
      cel: size(objects.filter(n, n.spec.?unschedulable.orValue(false))) <= 1
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
