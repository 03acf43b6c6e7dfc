apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: databases.example.quorate.dev
spec:
  group: example.quorate.dev
  scope: Namespaced
  names: {kind: Database, listKind: DatabaseList, plural: databases, singular: database}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [replicas, version]
              properties:
                replicas: {type: integer, format: int32, minimum: 1, maximum: 7}
                version: {type: string, pattern: '^[0-9]+\.[0-9]+$'}
                config: {type: string}
                metrics: {type: boolean}
                paused: {type: boolean}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                readyReplicas: {type: integer, format: int32}
                updatedReplicas: {type: integer, format: int32}
                bound: {type: boolean}
