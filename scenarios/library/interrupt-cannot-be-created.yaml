apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: interrupt-cannot-be-created
description: >
  The API server fails to create the pod of each interrupt for a while. On one node a pod arrives
  meanwhile, on the next another member fails, and on the last the start deadline passes. The operator
  checks again before each new try.
duration: 30m
timing: {reboot: 10s}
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
        drain: {force: true}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 1s
    apiFault: {verb: create, kind: Pod, error: ServerError, for: 25s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Succeeded")
    after: 3s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: debug, namespace: default}
      spec:
        nodeName: cp-0
        containers: [{name: main, image: example.test/app:v1}]
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-1" && p.status.phase == "Running")
    after: 1s
    apiFault: {verb: create, kind: Pod, error: ServerError, for: 25s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-1" && p.status.phase == "Succeeded")
    after: 3s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-2, mode: NotReady, for: 50s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-2" && p.status.phase == "Running")
    after: 1s
    apiFault: {verb: create, kind: Pod, error: ServerError, for: 100s}
expect:
  - always:
      kind: Pod
      namespace: kube-system
      cel: >
        size(objects.filter(p, p.metadata.labels.app == "etcd" &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >=
        2
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.reason == "PodNotStarted")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
