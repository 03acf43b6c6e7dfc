apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: trusts-cached-spec-sameendstate-27ba3b
description: 'SameEndState: leaves a ClusterRoleBinding behind. Found in run 35 of fuzz trusts-cached-spec around life, seed 1.'
controller: trusts-cached-spec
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
  - when:
      kind: Pod
      namespace: shop
      cel: objects.exists(object, object.metadata.name.startsWith("orders-") && true)
    crashController: {down: 1s, staleBy: 1m27s}
  - at: 2m1s
    crashController: {down: 1s, staleBy: 2m36s}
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
