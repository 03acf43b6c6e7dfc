apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: lifecycle
description: >
  Two sets are created, which the webhooks default. One gains a group and a new image, and the other is deleted.
duration: 10m
timing: {podStart: 1s, podStop: 1s}
cluster:
  nodes:
    - {name: worker, count: 2}
steps:
  - at: 0s
    apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: kept, namespace: serving}
      spec: &spec
        replicas: 1
        leaderWorkerTemplate:
          size: 2
          workerTemplate: {spec: {containers: [{name: server, image: "example.test/server:v1"}]}}
  - at: 1s
    apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: doomed, namespace: serving}
      spec: *spec
  - at: 15s
    patch: {kind: LeaderWorkerSet, namespace: serving, name: kept, merge: {spec: {replicas: 2}}}
  - at: 30s
    patch:
      kind: LeaderWorkerSet
      namespace: serving
      name: kept
      merge: {spec: {leaderWorkerTemplate: {workerTemplate: {spec: {containers: [{name: server, image: "example.test/server:v2"}]}}}}}
  - at: 35s
    delete: {kind: LeaderWorkerSet, namespace: serving, name: doomed}
expect:
  - atEnd: {kind: LeaderWorkerSet, namespace: serving, name: kept, cel: object.status.readyReplicas == 2 && object.status.updatedReplicas == 2}
  # Only the pods' webhook sets this variable.
  - atEnd:
      kind: Pod
      namespace: serving
      cel: >
        size(objects) == 4 && objects.all(p, p.spec.containers[0].image.endsWith(":v2") &&
        p.spec.containers[0].env.exists(v, v.name == "LWS_LEADER_ADDRESS"))
