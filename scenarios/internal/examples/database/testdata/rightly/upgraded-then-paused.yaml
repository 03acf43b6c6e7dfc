apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: upgraded-then-paused
description: A late operator sees an upgrade together with the pause that follows it, and rightly never upgrades.
controller: database
seed: 646046517527
duration: 37m8s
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
  - at: 0s
    informerLag: {delay: 20s, for: 3m20s}
  - at: 2s
    optional: true
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Database
      metadata: {name: orders, namespace: shop}
      spec: {config: max_connections=100, replicas: 3, version: "16.1"}
  - at: 2m7s
    optional: true
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {version: "16.2"}}}
  - at: 2m8s
    optional: true
    patch: {kind: Database, namespace: shop, name: orders, merge: {spec: {paused: true}}}
sweep:
  sameEndState: true
  settles: true
  ownSteps: 3
