apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: hashes-start-time-sameendstate-191ef3
description: 'SameEndState: deletes a Pod that the clean run kept. Found in run 9 of fuzz hashes-start-time around life, seed 1.'
controller: hashes-start-time
seed: 961512652626
duration: 49m1s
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
  - at: 12m
    crashController: {down: 1s}
  - at: 10m
    optional: true
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {config: max_connections=100, replicas: 3, version: "16.1"}
sweep:
  sameEndState: true
  settles: true
  ownSteps: 1
