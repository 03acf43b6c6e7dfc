apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: late-installer
description: >
  An installer that ends by restarting etcd runs for minutes, and another member's node dies just after it
  starts. The installer is frozen until that member is back.
duration: 45m
timing: {podRun: 3m}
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
        config: {etcd.yaml: "revision: 2"}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    after: 10s
    rebootNode: {node: worker-2, down: 7m}
expect:
  - always:
      kind: Pod
      namespace: etcd
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
