apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: crd-upgrade}
description: >
  A CRD is listed after its instance, and is upgraded in mid-run: its version gains a default, and a new storage
  version comes. The instance then reads with that default, and can be given a field that only the new version has.
duration: 1m
cluster:
  nodes: [{name: worker, count: 1}]
  objects:
    - {apiVersion: kitchen.example.test/v1, kind: Kettle, metadata: {name: tea}, spec: {}}
    - apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: kettles.kitchen.example.test}
      spec:
        group: kitchen.example.test
        scope: Namespaced
        names: {kind: Kettle, plural: kettles}
        versions:
          - name: v1
            served: true
            storage: true
            schema:
              openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {litres: {type: integer, default: 2}}}}}
steps:
  - at: 2s
    patch:
      kind: CustomResourceDefinition
      name: kettles.kitchen.example.test
      merge:
        spec:
          versions:
            - name: v1
              served: true
              storage: false
              schema:
                openAPIV3Schema:
                  type: object
                  properties:
                    spec: {type: object, properties: {litres: {type: integer}, whistles: {type: boolean, default: true}}}
            - name: v2
              served: true
              storage: true
              schema:
                openAPIV3Schema:
                  type: object
                  properties:
                    spec: {type: object, properties: {litres: {type: integer}, whistles: {type: boolean}, colour: {type: string}}}
  - when: {kind: Kettle, name: tea, cel: has(object.spec.whistles)}
    after: 1s
    patch: {kind: Kettle, name: tea, merge: {spec: {colour: red}}}
expect:
  - eventually: {kind: Kettle, name: tea, cel: "!has(object.spec.whistles)"}
  - atEnd: {kind: Kettle, name: tea, cel: object.spec.litres == 2 && object.spec.whistles && object.spec.colour == "red"}
  - atEnd: {kind: CustomResourceDefinition, name: kettles.kitchen.example.test, cel: 'object.status.storedVersions == ["v1", "v2"]'}
