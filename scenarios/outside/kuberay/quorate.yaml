apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: kuberay}
install: [github.com/ray-project/kuberay/ray-operator/config/default]
images:
  - {image: "*kuberay/operator*", go: github.com/ray-project/kuberay/ray-operator}
