apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: etcd-stumbles-under-installer
description: >
  While its installer runs, one member fails a probe and another crashes. Both have just become ready
  again when the installer restarts them. The operator does not mistake either recovery for that restart,
  which shows only a minute later.
duration: 20m
timing: {podRun: 60s, podStop: 60s}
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
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 10s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-0, mode: NotReady, for: 10s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-1" && p.status.phase == "Running")
    after: 10s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-1, mode: Exit, for: 500ms}
expect:
  - always:
      kind: Pod
      namespace: kube-system
      cel: >
        size(objects.filter(p, p.metadata.labels.app == "etcd" &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >=
        2
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
