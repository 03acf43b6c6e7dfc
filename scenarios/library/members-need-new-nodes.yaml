apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: members-need-new-nodes
description: >
  A Quorum has too few members because its members can run only on new nodes that have a start-up taint.
  The Quorum does not block the work on those nodes.
duration: 3h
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
      metadata: {name: setup}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: db}}
        startupTaints: [example.test/driver]
  - at: 1m
    apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: zk, namespace: apps}
      spec:
        replicas: 3
        selector: {matchLabels: {app: zk}}
        serviceName: zk
        template:
          metadata: {labels: {app: zk}}
          spec:
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {labelSelector: {matchLabels: {app: zk}}, topologyKey: kubernetes.io/hostname}
            containers:
              - {name: main, image: 'example.test/zk:v1'}
            nodeSelector: {role: db}
  - at: 1m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: zk, namespace: apps}
      spec: {statefulSetName: zk}
  - at: 3m
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: db-0, labels: {role: db}}
      spec: {taints: [{effect: NoSchedule, key: example.test/driver}]}
  - at: 3m
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: db-1, labels: {role: db}}
      spec: {taints: [{effect: NoSchedule, key: example.test/driver}]}
  - at: 3m
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: db-2, labels: {role: db}}
      spec: {taints: [{effect: NoSchedule, key: example.test/driver}]}
expect:
  - atEnd:
      kind: NodeRollout
      name: setup
      cel: object.status.phase == "Complete"
