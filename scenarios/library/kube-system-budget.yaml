apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: kube-system-budget
description: >
  Two DNS replicas are in kube-system, so a drain leaves them in place. Their budget still applies: the
  rollout takes two nodes at a time, but never the nodes of both replicas.
duration: 25m
timing: {reboot: 3m}
cluster:
  nodes:
    - {name: a, count: 2, labels: {role: worker}}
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
              nodeAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a-0, a-1]}]}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: coredns, namespace: kube-system}
      spec:
        minAvailable: 1
        selector: {matchLabels: {app: coredns}}
steps:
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
  - always:
      kind: Pod
      namespace: kube-system
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 1
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 4
catches:
  - {controller: bypasses-budgets, invariant: BudgetsSurviveReboots}
