resources:
  - allow-webhooks.yaml
