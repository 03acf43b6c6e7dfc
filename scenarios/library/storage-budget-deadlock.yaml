apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: storage-budget-deadlock
description: >
  A storage system guards its engine on each node with a budget, and removes that once the last user of a
  volume has left. The user is a quorum member, which a drain would evict last. It is evicted anyway after
  two minutes.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: kafka, namespace: data, members: 3, selector: {app: kafka}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: engine, namespace: storage, labels: {app: engine}}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: engine, namespace: storage}
      spec:
        minAvailable: 1
        selector: {matchLabels: {app: engine}}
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
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: kafka}}}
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
        drain: {force: true}
  - when:
      kind: Pod
      namespace: data
      cel: >
        !objects.exists(p, p.spec.?nodeName.orValue("") == "worker-0")
    after: 10s
    delete: {kind: PodDisruptionBudget, namespace: storage, name: engine}
expect:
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
catches:
  - {controller: members-always-last, invariant: RolloutCompletes}
