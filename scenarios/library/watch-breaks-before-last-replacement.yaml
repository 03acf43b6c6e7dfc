apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: watch-breaks-before-last-replacement
description: >
  The watch on pods breaks just after the last evicted pod has gone, before its replacement is created.
  The operator must not conclude from its cache that every replacement is ready.
duration: 90m
cluster:
  nodes: [{name: spare, count: 1}, {name: worker, count: 1, labels: {role: worker}}]
  objects:
    - {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: apps}, spec: {replicas: 4, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: main, image: "example.test/app:v1", readinessProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 300}}]}}}}
    - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: apps}, spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}}
steps:
  - {at: 10m, apply: {apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: os}, spec: {nodeSelector: {matchLabels: {role: worker}}, installer: {image: example.test/installer:v1}, interrupt: {type: Reboot}}}}
  - {when: {kind: Pod, namespace: apps, cel: '!objects.exists(p, p.spec.?nodeName.orValue("") == "worker-0")'}, after: 10ms, watchBreak: {kind: Pod, for: 8m}}
expect:
  - atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete"}
