apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: drained-node-is-not-new
description: 'A node that joined late runs a workload. Its drain outlasts the window and leaves it empty, which does not make it new: the reboot waits for the next window.'
duration: 27h
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Namespace
      metadata: {name: apps}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        drain: {force: true}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        windows:
          - {end: '01:00', start: '00:00'}
  - at: 2h
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: late, labels: {role: other}}
      spec: {taints: []}
  - at: 3h
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app, namespace: apps}
      spec: {containers: [{name: m, image: 'example.test/app:v1'}], nodeName: late}
  - at: 24h55m
    patch: {kind: Node, name: late, merge: {metadata: {labels: {role: worker}}}}
  - at: 24h54m
    failPods: {image: 'example.test/installer:v1', mode: NeverStart, for: 40m}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.spec.nodeName == "late")
