apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: sentinel-later
description: >
  skipIf starts to fail on one node after the rollout has completed. That node is rebooted, and no other.
duration: 25h
cluster:
  nodes:
  - name: worker
    count: 2
    labels: {role: worker}
steps:
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: os}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
      repeatInterval: 6h
      skipIf: {image: 'example.test/probe:v1'}
- at: 1h
  patch:
    kind: NodeRollout
    name: os
    merge:
      spec:
        skipIf:
          env:
          - {name: FAIL_ON, value: worker-1}
expect:
- eventually: {kind: Pod, namespace: quorate-system, cel: 'objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.spec.nodeName
      == "worker-1")'}
  within: 24h
- never: {kind: Pod, namespace: quorate-system, cel: 'objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.spec.nodeName == "worker-0")'}
catches:
- {controller: never-repeats, invariant: RepeatsWhenDue}
