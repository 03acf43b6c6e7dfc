apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: remembers-owner}
description: >
  A database is deleted and made again. The run ends soon after, since the operator
  and the garbage collector then undo each other's work as fast as they can.
controller: remembers-owner
duration: 72s
cluster:
  nodes: [{name: worker, count: 3}]
steps:
  - at: 0s
    apply: &database
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {replicas: 3, version: "16.1"}
  - at: 30s
    delete: {kind: Database, namespace: shop, name: orders}
  - at: 1m
    apply: *database
sweep: {settles: true}
