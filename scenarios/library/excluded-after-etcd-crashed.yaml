apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: excluded-after-etcd-crashed
description: >
  A member crashes and recovers while its installer runs. The installer then restarts it, and the node is
  excluded. The crash's new container is not mistaken for the restart, so the node keeps its slot while
  etcd stops.
duration: 10m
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
  - at: 10s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-0, mode: Exit, for: 500ms}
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
expect:
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
