resources:
  - monitor.yaml
