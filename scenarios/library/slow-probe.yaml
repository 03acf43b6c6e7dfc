apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: slow-probe
description: >
  A member's probe takes two minutes to notice a failure. After a restart of services its node
  keeps its slot for that long, and not only for the usual minute.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: store, namespace: kube-system, members: 3, selector: {app: store}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: store, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: store}}
        template:
          metadata: {labels: {app: store}}
          spec:
            containers:
              - name: main
                image: example.test/app:v1
                readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 30, failureThreshold: 4}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [containerd]}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.updatedNodes == 1
  - never:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.conditions.exists(c, c.type == "Ready" && c.status == "True" &&
        c.lastTransitionTime < "2000-01-01T00:09:00Z")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
