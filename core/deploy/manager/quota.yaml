# GKE admits pods of these classes outside kube-system only where a quota covers them. This one limits nothing.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: quorate-critical-pods
spec:
  hard:
    pods: 1M
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [system-node-critical, system-cluster-critical]
