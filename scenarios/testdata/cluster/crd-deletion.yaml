apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: crd-deletion}
description: >
  A step applies a CRD, and another deletes it. It waits for an instance that has a finalizer. Applied again, it
  starts with no instances.
duration: 1m
cluster:
  nodes: [{name: worker, count: 1}]
steps:
  - at: 1s
    apply: &crd
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: ovens.kitchen.example.test}
      spec:
        group: kitchen.example.test
        scope: Cluster
        names: {kind: Oven, plural: ovens}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - at: 2s
    apply: {apiVersion: kitchen.example.test/v1, kind: Oven, metadata: {name: hot, finalizers: [example.test/cool]}}
  - at: 6s
    delete: {kind: CustomResourceDefinition, name: ovens.kitchen.example.test}
  - at: 7s
    apply: *crd
  - when: {kind: Oven, name: hot, cel: has(object.metadata.deletionTimestamp)}
    after: 3s
    patch: {kind: Oven, name: hot, merge: {metadata: {finalizers: null}}}
  - at: 25s
    apply: {apiVersion: kitchen.example.test/v1, kind: Oven, metadata: {name: cold}}
expect:
  - eventually: {kind: CustomResourceDefinition, name: ovens.kitchen.example.test, cel: has(object.metadata.deletionTimestamp)}
  - atEnd: {kind: Oven, cel: 'objects.map(o, o.metadata.name) == ["cold"]'}
