apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: allow-webhooks-and-metrics}
spec:
  podSelector:
    matchLabels: {control-plane: controller-manager}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9443}, {port: 8080}]
