apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: clock-steps-back-at-boot
description: >
  A node comes back from its reboot with its clock two hours behind, so its member seems to have
  started before the reboot. The restart count shows otherwise, and the rollout goes on.
duration: 25m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: etcd, pool: a}}
    - {name: old, count: 2, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {pool: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 10s
    clockSkew: {node: cp-0, behind: 2h}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
