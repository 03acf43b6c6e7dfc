apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: two-heads}
description: The reply to the head pod's creation is lost while the cache is behind, and a second head is made.
duration: 2m
steps:
  - at: 0s
    apiFault: {verb: create, kind: Pod, error: LostReply, count: 1}
  - at: 0s
    informerLag: {kind: Pod, delay: 5s, for: 5s}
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
          - groupName: small
            replicas: 1
            minReplicas: 0
            maxReplicas: 5
            rayStartParams: {}
            template: {spec: {containers: [{name: worker, image: "example.test/ray:2.46.0"}]}}
expect:
  - atEnd: {kind: Pod, namespace: ray, cel: 'objects.filter(p, p.metadata.labels["ray.io/node-type"] == "head").size() == 1'}
