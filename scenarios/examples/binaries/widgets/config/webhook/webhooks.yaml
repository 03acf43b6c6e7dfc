apiVersion: v1
kind: Service
metadata: {name: webhook-service}
spec:
  selector: {control-plane: controller-manager}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: widgets
  annotations: {cert-manager.io/inject-ca-from: widgets-system/serving-cert}
webhooks:
  - name: mutate.shop.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {namespace: widgets-system, name: webhook-service, path: /mutate-shop-example-com-v1-widget}
    rules:
      - {apiGroups: [shop.example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: widgets
  annotations: {cert-manager.io/inject-ca-from: widgets-system/serving-cert}
webhooks:
  - name: validate.shop.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {namespace: widgets-system, name: webhook-service, path: /validate-shop-example-com-v1-widget}
    rules:
      - {apiGroups: [shop.example.com], apiVersions: [v1], resources: [widgets], operations: [CREATE, UPDATE]}
