apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: timeout-while-members-move
description: >
  A drain times out while two slow members are on their way to another node, and their StatefulSet makes
  them again one after the other. Both find a node, so a longer timeout lets the rollout finish.
duration: 20m
timing: {podStop: 25s}
cluster:
  nodes:
    - {name: spare, count: 1}
    - {name: worker, count: 1, labels: {role: worker}}
  quorums:
    - {name: kafka, namespace: data, members: 5, selector: {matchLabels: {app: kafka}}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: kafka, namespace: data}
      spec:
        replicas: 5
        selector: {matchLabels: {app: kafka}}
        serviceName: kafka
        template:
          metadata: {labels: {app: kafka}}
          spec:
            containers: [{name: kafka, image: example.test/kafka:v1}]
            affinity:
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - {weight: 100, preference: {matchExpressions: [{key: role, operator: Exists}]}}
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
        drain: {timeout: 20s}
  - at: 5m
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {drain: {timeout: 10m}}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.?status.waiting.orValue([]).exists(w, w.reason == "DrainTimeout")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete"
