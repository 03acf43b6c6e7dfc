apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: archive-after-failed-install
description: >
  An installer that may have replaced etcd's manifest fails, and its revision is archived. The node is
  uncordoned at once, but keeps its slot until etcd's readiness can no longer date from before a restart.
duration: 17m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1, env: [{name: FAIL_ON, value: "*"}]}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
        progressDeadline: 45s
  - when:
      kind: NodeRolloutRevision
      name: etcd-1
      cel: object.status.conditions.exists(c, c.reason == "ProgressDeadlineExceeded")
    patch:
      kind: NodeRolloutRevision
      name: etcd-1
      merge: {spec: {lifecycleState: Archived}}
expect:
  - eventually:
      kind: Node
      name: cp-0
      cel: object.metadata.annotations["quorate.dev/work"].contains('"Holding"') && !object.spec.?unschedulable.orValue(false)
    within: 1m
  - atEnd:
      kind: Node
      cel: objects.all(n, !("quorate.dev/held-by" in n.metadata.labels))
