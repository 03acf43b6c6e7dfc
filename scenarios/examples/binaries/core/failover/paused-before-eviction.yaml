apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: paused-before-eviction
description: >
  The leader freezes between its check and the eviction of a member. Meanwhile another member fails, and the standby
  takes over. When the old leader resumes, the eviction must not go out.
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
  # The last call before an eviction records which member goes.
  - when: &recorded {kind: Node, cel: 'objects.exists(n, n.metadata.?annotations["quorate.dev/work"].orValue("").contains("members"))'}
    pauseController: {for: 35s}
  - when: *recorded
    after: 2s
    failPods: {namespace: data, node: worker-1, mode: NotReady, for: 2m}
expect:
  - atEnd: {kind: NodeRollout, name: kernel, cel: object.status.phase == "Complete"}
