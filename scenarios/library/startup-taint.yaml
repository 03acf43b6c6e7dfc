apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: startup-taint
description: >
  A new GPU node joins with a taint that keeps work off it. Once the driver is in, the taint goes.
duration: 1h
cluster:
  nodes:
  - name: worker
    count: 1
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
      startupTaints: [example.test/driver-required]
- at: 10m
  apply:
    apiVersion: v1
    kind: Node
    metadata:
      name: fresh
      labels: {role: worker}
    spec:
      taints:
      - {key: example.test/driver-required, effect: NoSchedule}
expect:
- atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete" && object.status.updatedNodes == 2}
- atEnd: {kind: Node, cel: 'size(object.spec.?taints.orValue([])) == 0', name: fresh}
catches:
- {controller: keeps-startup-taints, invariant: StartupTaintsLifted}
