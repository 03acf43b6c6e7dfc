apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: widgets-failover}
description: A webhook converts one Widget, the leader is killed, and its successor defaults another.
duration: 5m
steps:
  - at: 0s
    apply: {apiVersion: shop.example.com/v1alpha1, kind: Widget, metadata: {name: converted, namespace: default}, spec: {count: 1}}
  - at: 5s
    killLeader: {}
  - at: 45s
    apply: {apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: defaulted, namespace: default}, spec: {}}
expect:
  - atEnd:
      kind: Widget.shop.example.com
      namespace: default
      cel: >-
        size(objects) == 2 && objects.all(w, w.spec.size == (w.metadata.name == "converted" ? 1 : 2) && w.?status.ready.orValue(0) == w.spec.size)
