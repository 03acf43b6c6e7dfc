apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: kueue}
install: [sigs.k8s.io/kueue/config/default]
replicas: 2
images:
  - {image: "*/kueue/kueue:*", go: sigs.k8s.io/kueue/cmd/kueue}
