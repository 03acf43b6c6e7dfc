apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: gadgets}
duration: 5m
timing: {podStart: 100ms}
cluster:
  nodes: [{name: worker, count: 1, labels: {kubernetes.io/role: edge}}]
  objects:
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: gadgets.example.test}
      spec:
        group: example.test
        scope: Namespaced
        names: {kind: Gadget, plural: gadgets, shortNames: [gd]}
        versions:
          - name: v1
            served: true
            storage: true
            schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
            additionalPrinterColumns:
              - {name: Size, type: integer, jsonPath: .spec.size}
              - {name: Address, type: string, jsonPath: .spec.address, priority: 1}
              - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
    - {apiVersion: v1, kind: Secret, metadata: {name: key, namespace: app}, stringData: {key: hunter2-hunter2}}
steps:
  - {at: 0s, apply: {apiVersion: example.test/v1, kind: Gadget, metadata: {name: g, namespace: app}, spec: {size: 3, address: "db?k=hunter2-hunter2"}}}
  - {at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {quote: it is hunter2-hunter2}}}
  - at: 0s
    apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db, namespace: app}
      spec:
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec: {containers: [{name: db, image: db, args: [hunter2-hunter2]}]}
  - at: 0s
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: queue, namespace: app}
      spec: {parallelism: 3, suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}}
  - {at: 1s, cordon: {node: worker-0}}
  - {at: 76s, delete: {kind: Gadget.example.test, namespace: app, name: g}}
