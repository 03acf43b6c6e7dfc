apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cut-off-during-eviction
description: >
  The leader's link breaks while an eviction is on its way, and another member fails. When the link heals,
  the eviction must not arrive.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 4, labels: {role: worker}}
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
  - at: 0s
    isolateController: {for: 16s, before: {verb: create, kind: Pod, subresource: eviction}}
  - at: 2s
    failPods: {namespace: data, node: worker-1, mode: NotReady, for: 2m}
expect:
  # QuorumSafety does not blame an operator for a request that the network held, so this asks for more.
  - always:
      kind: Pod
      namespace: data
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - atEnd: {kind: NodeRollout, name: kernel, cel: object.status.phase == "Complete"}
