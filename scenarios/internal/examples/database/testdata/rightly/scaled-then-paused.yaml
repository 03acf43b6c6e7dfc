apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: scaled-then-paused
description: A late operator sees a scale-down together with the pause that follows it, and rightly never scales down.
controller: database
seed: 684340076447
duration: 45m6s
cluster:
  nodes:
    - {name: worker, count: 3}
  quorums:
    - name: orders
      namespace: shop
      members: 3
      selector:
        matchLabels: {example.quorate.dev/database: orders, example.quorate.dev/namespace: shop}
      inferred: true
steps:
  - at: 8m
    informerLag: {kind: Database, delay: 5s, for: 3m20s}
  - at: 0s
    optional: true
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {config: max_connections=100, replicas: 3, version: "16.1"}
  - at: 2m
    optional: true
    patch:
      kind: Database
      namespace: shop
      name: orders
      merge: {spec: {config: max_connections=200}}
  - at: 6m
    optional: true
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {replicas: 5}}}
  - at: 10m1s
    optional: true
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {replicas: 2}}}
  - at: 10m6s
    optional: true
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {paused: true}}}
sweep:
  sameEndState: true
  settles: true
  ownSteps: 5
