apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: one-node}
description: A rollout on one node, for a sweep to disturb.
duration: 5m
cluster:
  nodes: [{name: worker, count: 1}]
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        nodeSelector: {}
        installer: {image: example.test/installer:v1}
        config: {app.conf: workers=2}
