apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: surveyor}
install: [install.yaml]
namespace: surveyor
images:
  - {image: "example.com/surveyor:*", go: .}
stubs:
  - http: {url: "http://*:8080/version", body: "1.4.2"}
  - exec: {pod: "db-*", command: "cat /etc/role", stdout: primary}
