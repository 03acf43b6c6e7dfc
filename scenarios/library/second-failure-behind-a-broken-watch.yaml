apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: second-failure-behind-a-broken-watch
description: >
  A broken watch hides that a member recovered. It fails again while its clock is set back.
  The operator counts the minute before a repair from the second failure.
duration: 30m
cluster:
  nodes: [{name: worker, count: 1, labels: {role: worker}}]
  quorums: [{name: etcd, namespace: etcd, members: 1, staticOn: {role: worker}}]
steps:
  - {at: 0s, failPods: {namespace: etcd, selector: {app: etcd}, mode: NotReady, for: 30s}}
  - {at: 20s, watchBreak: {kind: Pod, for: 110s}}
  - {at: 2m, clockSkew: {node: worker-0, behind: 10m, for: 8s}}
  - {at: 121s, failPods: {namespace: etcd, selector: {app: etcd}, mode: NotReady, for: 40s}}
  - {at: 135s, apply: {apiVersion: quorate.dev/v1alpha1, kind: NodeRollout, metadata: {name: os}, spec: {nodeSelector: {matchLabels: {role: worker}}, interrupt: {services: [app], type: RestartServices}}}}
expect:
  - never: {kind: Pod, namespace: quorate-system, cel: size(objects) > 0}
