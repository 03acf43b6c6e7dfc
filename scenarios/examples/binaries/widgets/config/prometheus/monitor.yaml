apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: controller-manager}
spec:
  selector:
    matchLabels: {control-plane: controller-manager}
  podMetricsEndpoints: [{portNumber: 8080}]
