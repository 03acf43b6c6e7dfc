apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: binds-once-errorsend-6e02a9
description: 'ErrorsEnd: controller database fails for ever. Found in run 3 of sweep binds-once around life, seed 1.'
controller: binds-once
seed: 1
duration: 40m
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
  - afterWrite: 2
    crashController: {}
  - at: 0s
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {config: max_connections=100, replicas: 3, version: "16.1"}
  - at: 2m
    patch:
      kind: Database
      namespace: shop
      name: orders
      merge: {spec: {config: max_connections=200}}
  - at: 4m
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {version: "16.2"}}}
  - at: 6m
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {replicas: 5}}}
sweep:
  sameEndState: true
  settles: true
  ownSteps: 4
