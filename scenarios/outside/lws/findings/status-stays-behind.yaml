apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: status-stays-behind}
description: The controller sees pods later than their StatefulSets, and the set is never reported ready.
duration: 3m
steps:
  - at: 0s
    apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: demo, namespace: serving}
      spec:
        replicas: 1
        leaderWorkerTemplate:
          size: 1
          workerTemplate: {spec: {containers: [{name: server, image: "example.test/server:v1"}]}}
  - at: 0s
    informerLag: {kind: Pod, delay: 10s, for: 30s}
expect:
  - atEnd: {kind: LeaderWorkerSet, namespace: serving, name: demo, cel: "object.status.?readyReplicas.orValue(0) == 1"}
