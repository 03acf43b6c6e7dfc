apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: widgets}
install: [config/default]
images:
  - {image: "example.com/widgets:*", go: ./cmd}
