apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: watch-misses-the-evicted-pod
description: >
  A pod lands on the node during the gate, while the watch on pods is broken. The operator evicts
  the pod and waits for its replacement, though its cache has seen neither.
duration: 3h
cluster:
  nodes: [{name: spare, count: 1}, {name: worker, count: 1, labels: {role: worker}}]
  objects:
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: apps}, spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {terminationGracePeriodSeconds: 30, containers: [{name: main, image: "example.test/app:v1", readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 60}}]}}}}
steps:
  - {at: 0s, apply: {apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: os}, spec: {nodeSelector: {matchLabels: {role: worker}}, gate: {image: example.test/probe:v1, command: [check]}, interrupt: {type: Reboot}}}}
  - {at: 10s, patch: {kind: Deployment, namespace: apps, name: web, merge: {spec: {replicas: 1}}}}
  - {at: 90s, watchBreak: {kind: Pod, for: 30m}}
  - {at: 95s, patch: {kind: Deployment, namespace: apps, name: web, merge: {spec: {replicas: 2}}}}
  - {at: 175s, failPods: {namespace: apps, node: spare-0, mode: NeverStart, for: 9m}}
expect:
  - atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete"}
timing: {podRun: 4m}
