apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: eviction-is-no-cure
description: >
  A member is down beforehand, and so is the pod that replaces it after the drain. Five minutes after the
  reboot its node is finished anyway.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker, pool: a}}
    - {name: zone-b, count: 2, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
steps:
  - at: 0s
    failPods: {namespace: data, selector: {app: zk}, node: worker-0, mode: NotReady}
  - at: 10s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {pool: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.reason == "MembersNotReady")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
