apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: selfsigned}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: serving-cert}
spec:
  dnsNames: [webhook-service.widgets-system.svc, webhook-service.widgets-system.svc.cluster.local]
  issuerRef: {kind: Issuer, name: selfsigned}
  secretName: webhook-server-cert
