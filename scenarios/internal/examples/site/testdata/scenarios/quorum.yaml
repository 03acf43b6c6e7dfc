apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: quorum}
description: >
  A Site's pods are a quorum. It is updated, scaled up, updated again, scaled down and deleted.
  All of that was asked for or is done safely, so none of it is the operator's harm.
duration: 20m
cluster:
  nodes: [{name: worker, count: 2}]
  quorums: [{name: shop, namespace: web, members: 3, selector: {example.quorate.dev/site: shop}}]
  objects:
    - apiVersion: example.quorate.dev/v1
      kind: Site
      metadata: {name: shop, namespace: web, labels: {team: checkout}}
      spec: {image: example.test/shop:v1, replicas: 3}
steps:
  - at: 0s
    patch: {kind: Site, namespace: web, name: shop, merge: {spec: {image: example.test/shop:v2}}}
  - at: 2m
    patch: {kind: Site, namespace: web, name: shop, merge: {spec: {image: example.test/shop:v3, replicas: 5}}}
  - at: 4m
    patch: {kind: Site, namespace: web, name: shop, merge: {spec: {image: example.test/shop:v4, replicas: 1}}}
  - at: 6m
    delete: {kind: Site, namespace: web, name: shop}
expect:
  - atEnd: {kind: Pod, namespace: web, cel: size(objects) == 0}
