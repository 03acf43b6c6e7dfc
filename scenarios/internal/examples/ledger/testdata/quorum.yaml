apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: quorum}
description: A ledger whose pods are a quorum is made, deleted, made again and scaled down.
duration: 10m
cluster:
  nodes: [{name: worker, count: 2}]
  quorums: [{name: books, namespace: shop, members: 3, selector: {example.quorate.dev/ledger: books}}]
steps:
  - at: 0s
    apply: &ledger
      apiVersion: example.quorate.dev/v1
      kind: Ledger
      metadata: {name: books, namespace: shop}
      spec: {replicas: 3, config: currency=EUR}
  - at: 1m
    delete: {kind: Ledger, namespace: shop, name: books}
  - at: 2m
    apply: *ledger
  - at: 4m
    patch: {kind: Ledger, namespace: shop, name: books, merge: {spec: {replicas: 1}}}
expect:
  - atEnd: {kind: Pod, namespace: shop, cel: size(objects) == 1}
