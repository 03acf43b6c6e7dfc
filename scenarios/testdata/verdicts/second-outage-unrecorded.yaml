apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: second-outage-unrecorded}
description: >
  Someone deletes all three members, twice. Neither outage is the controller's, and both are recorded.
controller: core
duration: 15m
cluster:
  nodes: [{name: edge, count: 3, labels: {role: edge}}]
  quorums: [{name: raft, namespace: default, members: 3, statefulSetOn: {role: edge}}]
steps:
  - at: 1m
    delete: {kind: Pod, namespace: default, selector: {app: raft}}
  - at: 8m
    delete: {kind: Pod, namespace: default, selector: {app: raft}}
