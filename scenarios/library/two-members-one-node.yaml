apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: two-members-one-node
description: >
  Three members prefer separate nodes and do not need them, so the first drain puts two on one
  node. They leave it one at a time, as a budget lets them under kubectl drain.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: kafka, namespace: data, members: 3, selector: {app: kafka}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: kafka, namespace: data}
      spec:
        replicas: 3
        serviceName: kafka
        selector: {matchLabels: {app: kafka}}
        template:
          metadata: {labels: {app: kafka}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
            affinity:
              podAntiAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: kafka}}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: kafka, namespace: data}
      spec:
        maxUnavailable: 1
        selector: {matchLabels: {app: kafka}}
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
  - eventually:
      kind: Pod
      namespace: data
      cel: objects.exists(p, size(objects.filter(q, q.spec.nodeName == p.spec.nodeName)) == 2)
  - always:
      kind: Pod
      namespace: data
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
