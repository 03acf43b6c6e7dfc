apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: peer-cordoned-before-restart
description: >
  Just after a node is cordoned for a restart of its static pod, someone cordons another. That
  uses up maxUnavailable, so the first is given back until the other returns.
duration: 18m
timing: {podStart: 15s}
cluster:
  nodes:
    - {name: worker, count: 5, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 5, staticOn: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
  - when: {kind: Node, name: worker-0, cel: 'object.spec.?unschedulable.orValue(false)'}
    after: 1s
    cordon: {node: worker-4, for: 6m}
expect:
  - eventually:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Blocked" && object.status.waiting[0].node == "worker-4"
    within: 4m
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Complete"
