apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: member-taken-by-a-service
description: >
  A restart of containerd takes a static member down for ten minutes, which its slow probe shows only
  after 100 s. A new revision comes meanwhile. The node keeps its slot through both, until the member is
  back.
duration: 25m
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
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Succeeded")
    after: 100s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-0, mode: NotReady, for: 10m}
  - at: 4m
    patch:
      kind: NodeRollout
      name: runtime
      merge: {spec: {installer: {image: "example.test/installer:v2"}}}
expect:
  - eventually:
      kind: NodeRollout
      name: runtime
      cel: object.status.waiting.exists(w, w.reason == "MembersNotReady")
  - atEnd:
      kind: NodeRollout
      name: runtime
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
