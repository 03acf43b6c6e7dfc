apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cordoned-by-other
description: >
  An administrator has cordoned worker-0, so its member would have nowhere to go if it were
  evicted. The rollout waits for the uncordon, and the quorum survives the failure of another node
  meanwhile.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
steps:
  - at: 0s
    cordon: {node: worker-0, for: 15m}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - at: 8m
    rebootNode: {node: worker-1, down: 5m}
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
