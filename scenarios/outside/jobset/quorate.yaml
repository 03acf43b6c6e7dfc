apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: jobset}
install: [sigs.k8s.io/jobset/config/default]
images:
  - {image: "*/jobset/jobset:*", go: sigs.k8s.io/jobset}
