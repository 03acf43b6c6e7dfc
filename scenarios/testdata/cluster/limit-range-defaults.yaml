apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: limit-range-defaults}
description: >
  A LimitRange gives pods the requests that a quota on CPU demands. There is room for one, so the second is made
  only when a bare pod has gone.
duration: 30m
cluster:
  nodes: [{name: worker, count: 2}]
  objects:
    - {apiVersion: v1, kind: LimitRange, metadata: {name: usual}, spec: {limits: [{type: Container, default: {cpu: 500m}}]}}
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: cap}, spec: {hard: {requests.cpu: "1"}}}
    - {apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: main, image: example.test/app:v1}]}}
steps:
  - at: 1s
    apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: shop}
      spec:
        replicas: 2
        selector: {matchLabels: {app: shop}}
        template:
          metadata: {labels: {app: shop}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
  - at: 20s
    delete: {kind: Pod, name: bare}
expect:
  - always: {kind: Pod, cel: 'size(objects) <= 2 && objects.all(p, p.spec.containers[0].resources.requests.cpu == "500m")'}
  - atEnd: {kind: StatefulSet, name: shop, cel: object.status.readyReplicas == 2}
