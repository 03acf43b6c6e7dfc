apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: member-broken-by-installer
description: >
  A member is ready until the installer runs on its node, and down for a quarter of an hour from
  then on. Two more could be spared, but the change may be the cause, so that node keeps the only
  slot.
duration: 30m
cluster:
  nodes:
    - {name: cp, count: 2, labels: {role: etcd, pool: a}}
    - {name: old, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 5, staticOn: {role: etcd}}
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
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 2s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-0, mode: NotReady, for: 15m}
expect:
  - never:
      kind: Pod
      cel: >
        objects.exists(p, p.metadata.namespace == "quorate-system" && p.spec.nodeName == "cp-1")
        && objects.exists(p, p.metadata.name == "etcd-cp-0" &&
        !p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
