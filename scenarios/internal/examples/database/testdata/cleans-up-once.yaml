apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cleans-up-once-errorsend-230811
description: 'ErrorsEnd: controller database fails for ever. Found in run 33 of fuzz cleans-up-once around life, seed 1.'
controller: cleans-up-once
seed: 962052876423
duration: 37m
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
  - at: 2m
    crashController: {afterWrites: 1, down: 1s}
  - at: 0s
    optional: true
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {config: max_connections=100, replicas: 3, version: "16.1"}
  - at: 2m
    optional: true
    delete: {kind: Database, namespace: shop, name: orders}
sweep:
  sameEndState: true
  settles: true
  ownSteps: 2
