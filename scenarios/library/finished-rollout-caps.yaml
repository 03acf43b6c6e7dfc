apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: finished-rollout-caps
description: >
  A sysctl rollout finished long ago with the default maxUnavailable. That limit no longer applies, so a
  later rollout that allows four nodes takes four.
duration: 2h
cluster:
  nodes:
  - name: worker
    count: 8
    labels: {role: worker}
steps:
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: sysctl}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
- at: 30m
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: os}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
      maxUnavailable: 4
expect:
- eventually: {kind: Node, cel: 'size(objects.filter(n, n.spec.?unschedulable.orValue(false))) >= 2'}
  within: 1h
- atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete" && object.status.updatedNodes == 8}
catches:
- {controller: finished-rollout-caps, invariant: DisruptionBudget}
