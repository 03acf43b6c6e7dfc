apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: workers-deleted-from-old-view}
description: After a restart, the RayCluster is seen at its old size beside today's pods, and running workers are deleted.
duration: 3m
steps:
  - at: 0s
    apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata: {name: demo, namespace: ray}
      spec:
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
  - at: 30s
    patch: {kind: RayCluster, namespace: ray, name: demo, merge: {spec: {workerGroupSpecs: [{<<: *workers, replicas: 3}]}}}
  - at: 1m
    crashController: {down: 1s, staleBy: 40s}
  - at: 1m
    watchBreak: {kind: RayCluster, for: 45s}
expect:
  - never: {kind: Pod, namespace: ray, cel: "objects.exists(p, has(p.metadata.deletionTimestamp))"}
