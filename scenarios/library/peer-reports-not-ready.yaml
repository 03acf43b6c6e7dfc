apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: peer-reports-not-ready
description: >
  A peer's kubelet reports Ready=False. It still renews its Lease, and its member reads Ready until it
  is evicted five minutes later. No other member is disturbed until that one is back.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
steps:
  - at: 0s
    notReady: {node: worker-2, for: 8m}
  - at: 4m30s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
expect:
  - always:
      kind: Pod
      namespace: data
      cel: size(objects.filter(p, p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - eventually:
      kind: Pod
      namespace: data
      cel: objects.exists(p, p.status.?conditions.orValue([]).exists(c, c.?reason.orValue("") == "DeletionByTaintManager"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: no-precondition, invariant: QuorumSafety}
