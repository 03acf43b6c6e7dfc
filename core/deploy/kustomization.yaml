apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: quorate-system
labels:
  - pairs:
      app.kubernetes.io/part-of: quorate
resources:
  - manager/namespace.yaml
  - manager/quota.yaml
  - crds/quorate.dev_noderolloutrevisions.yaml
  - crds/quorate.dev_noderollouts.yaml
  - crds/quorate.dev_quorums.yaml
  - rbac/role.yaml
  - rbac/leader-election.yaml
  - rbac/account.yaml
  - manager/deployment.yaml
