apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: quorum-declared-before-permit
description: >
  The Quorum is declared after an installer was ordered without the guard container that can freeze it.
  That installer gets no permit. The next installer is frozen when another member fails.
duration: 20m
timing: {podStart: 10s, podRun: 20s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    delete: {kind: Quorum, namespace: kube-system, name: etcd}
  - at: 5s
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
        p.spec.nodeName == "cp-0" && p.status.phase == "Pending")
    after: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: etcd, namespace: kube-system}
      spec: {members: 3, selector: {matchLabels: {app: etcd}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 2s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-2, mode: NotReady, for: 2m}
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
