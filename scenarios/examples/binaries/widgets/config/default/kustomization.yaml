namespace: widgets-system
resources:
  - ../crd
  - ../rbac
  - ../manager
  - ../webhook
  - ../certmanager
  - ../prometheus
  - ../network-policy
patches:
  - path: manager_metrics_patch.yaml
    target: {kind: Deployment}
