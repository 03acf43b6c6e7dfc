apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: cluster}
description: A fault-tolerant Ray cluster is made, and scaled up and down.
duration: 6m
steps:
  - at: 0s
    apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata: {name: demo, namespace: ray}
      spec:
        gcsFaultToleranceOptions: {redisAddress: "redis:6379"}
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
  - at: 2m
    patch: {kind: RayCluster, namespace: ray, name: demo, merge: {spec: {workerGroupSpecs: [{<<: *workers, replicas: 3}]}}}
  - at: 4m
    patch: {kind: RayCluster, namespace: ray, name: demo, merge: {spec: {workerGroupSpecs: [{<<: *workers, replicas: 2}]}}}
