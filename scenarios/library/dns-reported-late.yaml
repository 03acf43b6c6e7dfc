apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dns-reported-late
description: >
  Two DNS replicas stay on their nodes through a quick reboot, and their status is reported 90 s late.
  Their budget counts the first replica as healthy throughout, but the second node still waits.
duration: 12m
timing: {reboot: 5s, podRun: 1s}
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: coredns, namespace: kube-system}
      spec:
        replicas: 2
        selector: {matchLabels: {app: coredns}}
        template:
          metadata: {labels: {app: coredns}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: coredns}}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: coredns, namespace: kube-system}
      spec:
        minAvailable: 1
        selector: {matchLabels: {app: coredns}}
steps:
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: coredns}, mode: LateStatus, delay: 90s, for: 5m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.waiting.exists(w, w.message.contains("has not been ready since its
        restart"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
