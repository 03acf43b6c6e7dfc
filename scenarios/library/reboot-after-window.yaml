apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: reboot-after-window
description: >
  A budget blocks a drain until after the window has closed. The node is given back instead of being
  rebooted late, and goes first in the next window.
duration: 50m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: apps}
      spec:
        replicas: 3
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web, namespace: apps}
      spec:
        maxUnavailable: 1
        selector: {matchLabels: {app: web}}
steps:
  - at: 0s
    pdbStall: {namespace: apps, name: web, for: 15m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        windows: [{start: "00:05", end: "00:10"}, {start: "00:30", end: "00:50"}]
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, timestamp(p.metadata.creationTimestamp) < timestamp("2000-01-01T00:30:00Z"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: interrupts-after-window, invariant: WithinWindows}
