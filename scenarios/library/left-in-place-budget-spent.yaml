apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: left-in-place-budget-spent
description: >
  A pod in kube-system would go down with its node, and its budget allows nothing for five
  minutes. The node is not started until then, and keeps its slot until that pod is ready again.
duration: 20m
timing: {podStart: 30s}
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
    pdbStall: {namespace: kube-system, name: coredns, for: 5m}
  - at: 1s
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
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "DisruptionBudget" && w.message.contains("kube-system/coredns"))
    within: 30s
  - always:
      kind: Pod
      namespace: kube-system
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 1
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
