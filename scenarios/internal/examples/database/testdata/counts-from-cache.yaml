apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: counts-from-cache-quorumsafety-8f7d3d
description: 'QuorumSafety: deleted a member without a quorum to spare. Found in run 485 of sweep counts-from-cache around life, seed 1.'
controller: counts-from-cache
seed: 1
duration: 40m
cluster:
  nodes:
    - {name: worker, count: 1}
  quorums:
    - name: orders
      namespace: shop
      members: 3
      selector:
        matchLabels: {example.quorate.dev/database: orders, example.quorate.dev/namespace: shop}
      inferred: true
steps:
  - at: 1m57s
    informerLag: {kind: Pod, delay: 45s, for: 45s}
  - at: 1m57s
    failPods:
      namespace: shop
      selector:
        matchLabels:
          apps.kubernetes.io/pod-index: "0"
          example.quorate.dev/database: orders
          example.quorate.dev/namespace: shop
          statefulset.kubernetes.io/pod-name: orders-0
      node: worker-0
      mode: NotReady
      for: 1m30s
  - at: 0s
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {replicas: 3, version: "16.1"}
  - at: 2m
    patch:
      kind: Database
      namespace: shop
      name: orders
      merge: {spec: {config: max_connections=200}}
