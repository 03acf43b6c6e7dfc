apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: life
description: A database is made, reconfigured, upgraded and scaled up. Nothing is asserted.
duration: 10m
cluster:
  nodes:
    - {name: worker, count: 3}
steps:
  - at: 0s
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {replicas: 3, version: "16.1", config: max_connections=100}
  - at: 2m
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {config: max_connections=200}}}
  - at: 4m
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {version: "16.2"}}}
  - at: 6m
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {replicas: 5}}}
