apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: pod-deleted-before-edit
description: A pod comes back from the old template before a late operator has seen an edit, and is rightly rolled.
controller: database
seed: 63483153785
duration: 39m3s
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
  - at: 4m3s
    watchBreak: {for: 5s}
  - at: 0s
    optional: true
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {config: max_connections=100, replicas: 3, version: "16.1"}
  - at: 4m1s
    optional: true
    delete:
      kind: Pod
      namespace: shop
      selector:
        matchLabels:
          apps.kubernetes.io/pod-index: "0"
          example.quorate.dev/database: orders
          example.quorate.dev/namespace: shop
          statefulset.kubernetes.io/pod-name: orders-0
  - at: 4m3s
    optional: true
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {metrics: true}}}
sweep:
  sameEndState: true
  settles: true
  ownSteps: 3
