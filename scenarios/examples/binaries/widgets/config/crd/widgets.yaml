apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.shop.example.com
  annotations: {cert-manager.io/inject-ca-from: widgets-system/serving-cert}
spec:
  group: shop.example.com
  names: {kind: Widget, listKind: WidgetList, plural: widgets, singular: widget}
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig:
        service: {namespace: widgets-system, name: webhook-service, path: /convert}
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
              properties:
                size: {type: integer, format: int32, minimum: 1}
            status:
              type: object
              properties:
                greeting: {type: string}
                ready: {type: integer, format: int32}
    - name: v1alpha1
      served: true
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                count: {type: integer, format: int32, minimum: 1}
            status:
              type: object
              properties:
                greeting: {type: string}
                ready: {type: integer, format: int32}
