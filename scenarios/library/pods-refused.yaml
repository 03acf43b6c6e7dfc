apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: pods-refused
description: >
  A policy forbids the operator's pods for five minutes. A dry run shows that before any node is
  cordoned or drained.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: apps}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
steps:
  - at: 0s
    apiFault: {verb: create, kind: Pod, error: Forbidden, for: 5m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.reason == "PodRefused")
    within: 10s
  - never:
      kind: Pod
      namespace: apps
      cel: >
        objects.exists(p, has(p.metadata.deletionTimestamp) &&
        p.metadata.deletionTimestamp < "2000-01-01T00:07:00Z")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
