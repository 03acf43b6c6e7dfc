apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: lws}
install: [sigs.k8s.io/lws/config/default]
images:
  - {image: "*/lws/lws:*", go: sigs.k8s.io/lws/cmd}
