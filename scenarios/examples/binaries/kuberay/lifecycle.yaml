apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: lifecycle
description: >
  Two Ray clusters are created. One is scaled up and down again, and the other is deleted.
duration: 10m
timing: {podStart: 1s, podStop: 1s}
cluster:
  nodes:
    - {name: worker, count: 2}
steps:
  - at: 0s
    apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata: {name: kept, namespace: ray}
      spec: &spec
        headGroupSpec:
          rayStartParams: {}
          template: {spec: {containers: [{name: head, image: "example.test/ray:2.46.0"}]}}
        workerGroupSpecs:
          - &workers
            groupName: small
            replicas: 1
            minReplicas: 0
            maxReplicas: 5
            rayStartParams: {}
            template: {spec: {containers: [{name: worker, image: "example.test/ray:2.46.0"}]}}
  - at: 1s
    apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata: {name: doomed, namespace: ray}
      spec: *spec
  - at: 15s
    patch: {kind: RayCluster, namespace: ray, name: kept, merge: {spec: {workerGroupSpecs: [{<<: *workers, replicas: 3}]}}}
  - at: 30s
    patch: {kind: RayCluster, namespace: ray, name: kept, merge: {spec: {workerGroupSpecs: [{<<: *workers, replicas: 2}]}}}
  - at: 35s
    delete: {kind: RayCluster, namespace: ray, name: doomed}
expect:
  - atEnd: {kind: RayCluster, namespace: ray, name: kept, cel: object.status.state == "ready" && object.status.readyWorkerReplicas == 2}
  - atEnd:
      kind: Pod
      namespace: ray
      cel: size(objects) == 3 && objects.all(p, p.metadata.labels["ray.io/cluster"] == "kept")
