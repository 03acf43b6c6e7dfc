apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: quorum-follows-scale
description: >
  A Quorum follows a StatefulSet that is scaled from five to three. The rollout does not wait for
  the two that are gone, and keeps two of the three.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: nats, namespace: queue}
      spec:
        replicas: 5
        selector: {matchLabels: {app: nats}}
        template:
          metadata: {labels: {app: nats}}
          spec:
            containers: [{name: main, image: example.test/nats:v1}]
    - apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: nats, namespace: queue}
      spec: {statefulSetName: nats}
steps:
  - at: 0s
    patch: {kind: StatefulSet, namespace: queue, name: nats, merge: {spec: {replicas: 3}}}
  - at: 2m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 3
        drain: {replacementTimeout: 0s}
expect:
  - atEnd: {kind: Quorum, namespace: queue, name: nats, cel: object.status.requiredMembers == 2}
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: ignores-scale, invariant: StatusTrue}
  - {controller: no-precondition, invariant: QuorumSafety}
