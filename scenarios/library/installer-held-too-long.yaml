apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: installer-held-too-long
description: >
  An installer that restarts etcd is frozen because another member has failed and stays down. After ten
  minutes the installer is deleted and its node is given back, which does not count as a failure.
duration: 40m
timing: {podRun: 1m}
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
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    rebootNode: {node: worker-2, down: 20m}
expect:
  - always:
      kind: Pod
      namespace: etcd
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Failed"
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
