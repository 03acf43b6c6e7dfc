apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: local-reads
description: A second client lets each member answer reads by itself, and cp-2 falls behind. This violates Linearizable.
duration: 2m
timing: {reboot: 10s}
cluster:
  nodes:
    - {name: cp, count: 3}
    - {name: app}
  files: [../manifests/static.yaml]
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: hasty, namespace: etcd}
      spec:
        nodeName: app-0
        containers: [{name: client, image: "example.test/etcd-client:v1", args: [--local-reads, "172.16.0.3:2379"]}]
  quorums:
    - {name: etcd, namespace: etcd, members: 3, selector: {app: etcd}}
steps:
  - {at: 10s, partition: {nodes: [cp-2], from: [cp-0, cp-1], for: 30s}}
