apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: short-life}
description: A database is made, upgraded and deleted. Its sweep costs less than that of life.yaml.
duration: 6m
cluster:
  nodes: [{name: worker, count: 1}]
steps:
  - at: 0s
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {replicas: 3, version: "16.1"}
  - at: 2m
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {version: "16.2"}}}
  - at: 4m
    delete: {kind: Database, namespace: shop, name: orders}
