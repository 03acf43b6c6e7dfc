apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: failure-dated-in-the-future
description: >
  A member fails while its clock is ten minutes ahead. The operator repairs its node after the usual minute.
duration: 40m
cluster:
  nodes: [{name: worker, count: 1, labels: {role: worker}}]
  quorums: [{name: etcd, namespace: etcd, members: 1, staticOn: {role: worker}}]
steps:
  - {at: 0s, clockSkew: {node: worker-0, ahead: 10m, for: 1m}}
  - {at: 10s, failPods: {namespace: etcd, selector: {app: etcd}, mode: NotReady}}
  - {at: 2m, apply: {apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: os}, spec: {nodeSelector: {matchLabels: {role: worker}}, installer: {image: example.test/installer:v1}, interrupt: {type: Reboot}}}}
expect:
  - eventually: {kind: Pod, namespace: quorate-system, cel: size(objects) > 0}
    within: 4m
