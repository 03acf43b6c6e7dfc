apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: slow-api-server
description: >
  For three minutes every call takes so long that a check is stale before it can be acted on.
  Nothing is evicted or permitted on such a check, and the rollout goes on afterwards.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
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
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
    apiFault: {delay: 4s, for: 3m}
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
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
