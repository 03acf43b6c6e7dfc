apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: checks-first-container-evictionsend-8a09e7
description: 'EvictionsEnd: evicts without end. Found in run 138 of fuzz checks-first-container around life, seed 1.'
controller: checks-first-container
seed: 63483153785
duration: 3m
cluster:
  nodes:
    - {name: worker, count: 1}
steps:
  - at: 0s
    optional: true
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {replicas: 3, version: "16.1"}
  - at: 0s
    optional: true
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {metrics: true}}}
