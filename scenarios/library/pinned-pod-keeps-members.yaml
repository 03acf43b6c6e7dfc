apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: pinned-pod-keeps-members
description: >
  A bare pod blocks a drain for ten minutes. The member beside it stays meanwhile, since evicting it would
  needlessly leave the quorum with no member to spare.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: pet, namespace: apps, labels: {app: pet}}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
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
  - at: 10m
    delete: {kind: Pod, namespace: apps, name: pet}
expect:
  - always:
      kind: Pod
      namespace: data
      cel: >
        objects.all(p, timestamp(p.metadata.creationTimestamp) <= timestamp("2000-01-01T00:01:00Z") || timestamp(p.metadata.creationTimestamp) >= timestamp("2000-01-01T00:10:00Z"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
