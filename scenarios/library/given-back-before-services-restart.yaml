apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: given-back-before-services-restart
description: >
  A peer is cordoned during the installer, so the node is given back, and has its services restarted when
  it is held again. It still keeps its slot until its member's slow probe has had time to notice a
  failure.
duration: 15m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: etcd, pool: a}}
    - {name: old, count: 2, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, selector: {app: etcd}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: etcd-cp-0
        namespace: kube-system
        labels: {app: etcd}
        annotations: {kubernetes.io/config.mirror: static}
      spec:
        nodeName: cp-0
        containers:
          - name: main
            image: example.test/app:v1
            readinessProbe: {tcpSocket: {port: 2379}, periodSeconds: 30, failureThreshold: 4}
    - apiVersion: v1
      kind: Pod
      metadata:
        name: etcd-old-0
        namespace: kube-system
        labels: {app: etcd}
        annotations: {kubernetes.io/config.mirror: static}
      spec:
        nodeName: old-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: v1
      kind: Pod
      metadata:
        name: etcd-old-1
        namespace: kube-system
        labels: {app: etcd}
        annotations: {kubernetes.io/config.mirror: static}
      spec:
        nodeName: old-1
        containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: runtime}
      spec:
        nodeSelector: {matchLabels: {pool: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [containerd]}
  - at: 5s
    cordon: {node: old-0, for: 2m}
expect:
  - eventually:
      kind: Node
      name: cp-0
      cel: >
        "state.quorate.dev/runtime" in object.metadata.annotations &&
        object.metadata.annotations["state.quorate.dev/runtime"].contains("staged") &&
        !("quorate.dev/held-by" in object.metadata.labels)
  - atEnd:
      kind: NodeRollout
      name: runtime
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
