apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: peer-being-scaled-down
description: >
  The cluster autoscaler has tainted one member's node for removal, and deletes it 40 s later.
  That member is not counted on, and with nowhere to go it blocks the rollout, though
  maxUnavailable has room.
duration: 15m
timing: {reboot: 4m}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
steps:
  - at: 0s
    autoscaler: {node: worker-2, notice: 40s, for: 5m}
  - at: 5s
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
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" &&
        object.status.waiting.exists(w, w.reason == "InstallerPreconditionNotMet" &&
        w.message.contains("data/zk"))
catches:
  - {controller: ignores-removal-taints, invariant: QuorumSafety}
