apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: unready-member-stands-in-for-none
description: >
  Two of three members share a node and could leave it one at a time, but one of them is unready.
  It cannot stand in for the other, so the node waits until it is ready.
duration: 14m
cluster:
  nodes:
    - {name: big, count: 1, labels: {role: worker}}
    - {name: small, count: 1, taints: [{key: new, effect: NoSchedule}]}
  quorums:
    - {name: zk, namespace: data, members: 3, selector: {app: zk}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: zk, namespace: data}
      spec:
        replicas: 2
        selector: {matchLabels: {app: zk}}
        template:
          metadata: {labels: {app: zk}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: zk-legacy, namespace: data, labels: {app: zk}}
      spec:
        nodeName: small-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: zz-backup, namespace: data}
      spec:
        replicas: 1
        selector: {matchLabels: {app: zz-backup}}
        template:
          metadata: {labels: {app: zz-backup}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    patch:
      kind: Node
      name: small-0
      merge: {spec: {taints: null}}
  - at: 0s
    failPods: {namespace: data, selector: {statefulset.kubernetes.io/pod-name: zk-1}, mode: NotReady, for: 4m}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.message.contains("would be left with 1"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
