apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: unready-members-share-a-node
description: >
  Three members on one node all read unready, and may still be voting. They leave it one at a
  time.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, selector: {app: zk}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: zk, namespace: data}
      spec:
        replicas: 3
        podManagementPolicy: Parallel
        selector: {matchLabels: {app: zk}}
        template:
          metadata: {labels: {app: zk}}
          spec:
            containers: [{name: main, image: example.test/zk:v1}]
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-0]}]}
steps:
  - at: 0s
    failPods: {namespace: data, selector: {app: zk}, mode: NotReady, for: 10m}
  - at: 2m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - never:
      kind: Pod
      namespace: data
      cel: size(objects.filter(p, has(p.metadata.deletionTimestamp))) >= 2
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Complete"
