apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: excluded-while-etcd-stops
description: >
  Each node is excluded just after its etcd was told to restart: when the installer ends, when the
  interrupt ends, and when the installer is deleted without the operator seeing it. The member still reads
  Ready, so the node keeps its slot until the restart shows.
duration: 15m
timing: {podStop: 30s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: etcd}, mode: LateStatus, delay: 90s, for: 10m}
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
        p.spec.nodeName == "cp-0" && p.status.phase == "Succeeded")
    patch:
      kind: Node
      name: cp-0
      merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-1" && p.status.phase == "Succeeded")
    patch:
      kind: Node
      name: cp-1
      merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-2" && p.status.phase == "Succeeded")
    delete:
      kind: Pod
      namespace: quorate-system
      selector: {quorate.dev/stage: install}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-2" && p.status.phase == "Succeeded")
    patch:
      kind: Node
      name: cp-2
      merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}
expect:
  - never:
      kind: Pod
      cel: >
        objects.exists(p, p.metadata.namespace == "quorate-system" && p.spec.nodeName != "cp-0")
        && objects.exists(p, p.metadata.name == "etcd-cp-0" &&
        p.status.containerStatuses[0].restartCount < 1)
  - atEnd:
      kind: Node
      cel: objects.all(n, !("quorate.dev/held-by" in n.metadata.labels))
