apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: quota-beside-workloads}
description: >
  A quota holds for the workloads that are created with it, and counts a kind that is defined later.
duration: 10m
cluster:
  nodes: [{name: worker, count: 2}]
  objects:
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: cap, namespace: team}, spec: {hard: {pods: "2", count/widgets.example.test: "1"}}}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db, namespace: team}
      spec:
        replicas: 4
        podManagementPolicy: Parallel
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 10s
    apply:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: widgets.example.test}
      spec:
        group: example.test
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - at: 7m
    apply: {apiVersion: example.test/v1, kind: Widget, metadata: {name: first, namespace: team}}
expect:
  - always: {kind: Pod, namespace: team, cel: size(objects) == 2}
  - atEnd:
      kind: ResourceQuota
      namespace: team
      name: cap
      cel: >
        object.status.used["count/widgets.example.test"] == "1"
