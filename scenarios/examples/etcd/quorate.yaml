# Real etcd and a client of it, beside any built-in controller.
apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: etcd}
images:
  - {image: "example.test/etcd:*", go: go.etcd.io/etcd/server/v3, workload: true}
  - {image: "example.test/etcd-client:*", go: ./client, workload: true, client: true}
