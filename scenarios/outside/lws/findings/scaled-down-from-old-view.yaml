apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: scaled-down-from-old-view}
description: After a restart on an old view, the controller applies the old size, and a serving group is deleted.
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
          size: 2
          workerTemplate: {spec: {containers: [{name: server, image: "example.test/server:v1"}]}}
  - at: 30s
    patch: {kind: LeaderWorkerSet, namespace: serving, name: demo, merge: {spec: {replicas: 2}}}
  - at: 1m
    crashController: {down: 1s, staleBy: 40s}
expect:
  - never: {kind: Pod, namespace: serving, cel: "objects.exists(p, has(p.metadata.deletionTimestamp))"}
