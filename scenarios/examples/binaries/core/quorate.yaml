# Core as it is shipped, with the library, invariants and generator of its plug-in.
apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: core-binary}
extends: core
install: [core/deploy]
images:
  - {image: "localhost/quorate/operator:*", go: ./cmd/quorate-operator}
