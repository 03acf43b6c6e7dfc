apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cordon-lifted-under-installer
description: >
  Someone uncordons a node whose installer runs for minutes ahead of a reboot. The work on it goes
  on, so its member still counts as down, though maxUnavailable has room for a second node.
duration: 25m
timing: {podRun: 2m}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 5s
    patch:
      kind: Node
      name: cp-0
      merge: {spec: {unschedulable: false}}
expect:
  - never:
      kind: Pod
      cel: >
        objects.exists(p, p.metadata.namespace == "quorate-system" && p.spec.nodeName != "cp-0")
        && objects.exists(p, p.metadata.name == "etcd-cp-0" &&
        p.status.containerStatuses[0].restartCount < 1)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
