# Needs the Prometheus Operator's CRDs: kubectl apply -k core/deploy/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quorate-system
labels:
  - pairs:
      app.kubernetes.io/part-of: quorate
resources:
  - podmonitor.yaml
  - alerts.yaml
