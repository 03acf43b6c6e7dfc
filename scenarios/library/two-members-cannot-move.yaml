apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: two-members-cannot-move
description: >
  Two of three members are pods of kube-system on one node, which no drain moves. They could only
  go down together, so that node is never started.
duration: 6m
cluster:
  nodes:
    - {name: big, count: 1, labels: {role: worker}}
    - {name: small, count: 1, labels: {role: other}}
  quorums:
    - {name: store, namespace: kube-system, members: 3, selector: {app: store}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: store-0, namespace: kube-system, labels: {app: store}}
      spec:
        nodeName: big-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: store-1, namespace: kube-system, labels: {app: store}}
      spec:
        nodeName: big-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: store-2, namespace: kube-system, labels: {app: store}}
      spec:
        nodeName: small-0
        containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - always:
      kind: Pod
      namespace: kube-system
      cel: >
        size(objects.filter(p, p.metadata.labels.app == "store" &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >=
        3
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.message.contains("would be left with 1"))
