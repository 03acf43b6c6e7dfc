# These need no faults: quorate sweep and quorate fuzz add them. Objects are applied in
# steps, because the sweep aims at the writes that the operator makes after time zero.
apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: samples
description: The samples are applied, and then deleted.
duration: 8m
cluster:
  nodes:
    - {name: worker, count: 3}
steps:
  - at: 0s
    apply:
      apiVersion: shop.example.com/v1
      kind: Widget
      metadata: {name: widget-sample, namespace: default}
      spec: {}
  - at: 30s
    apply:
      apiVersion: shop.example.com/v1alpha1
      kind: Widget
      metadata: {name: widget-sample-2, namespace: default}
      spec: {count: 1}
  - at: 2m30s
    delete: {kind: Widget.shop.example.com, namespace: default, name: widget-sample-2}
  - at: 3m
    delete: {kind: Widget.shop.example.com, namespace: default, name: widget-sample}
expect:
  - atEnd:
      kind: Widget.shop.example.com
      namespace: default
      cel: objects.all(o, o.metadata.name != "widget-sample-2")
  - atEnd:
      kind: Widget.shop.example.com
      namespace: default
      cel: objects.all(o, o.metadata.name != "widget-sample")
---
apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: samples-kept
description: The samples are applied, and stay.
duration: 5m30s
cluster:
  nodes:
    - {name: worker, count: 3}
steps:
  - at: 0s
    apply:
      apiVersion: shop.example.com/v1
      kind: Widget
      metadata: {name: widget-sample, namespace: default}
      spec: {}
  - at: 30s
    apply:
      apiVersion: shop.example.com/v1alpha1
      kind: Widget
      metadata: {name: widget-sample-2, namespace: default}
      spec: {count: 1}
