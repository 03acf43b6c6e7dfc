apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: budgets-that-cannot-help
description: >
  Budgets that allow nothing cover a DaemonSet, static pods, a pod in kube-system that cannot start, and
  the pods that the operator makes. Waiting would protect none of these pods, so no budget blocks a node.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: cni, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: cni}}
        template:
          metadata: {labels: {app: cni}}
          spec: {containers: [{name: main, image: example.test/cni:v1}]}
    - apiVersion: v1
      kind: Pod
      metadata: {name: dns, namespace: kube-system, labels: {app: dns}}
      spec:
        nodeName: worker-0
        containers:
          - name: main
            image: example.test/app:v1
            env: [{name: KEY, valueFrom: {secretKeyRef: {name: missing, key: key}}}]
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: cni, namespace: kube-system}
      spec:
        minAvailable: 3
        selector: {matchLabels: {app: cni}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: dns, namespace: kube-system}
      spec:
        minAvailable: 1
        selector: {matchLabels: {app: dns}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: etcd, namespace: etcd}
      spec:
        minAvailable: 3
        selector: {matchLabels: {app: etcd}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: all, namespace: quorate-system}
      spec:
        minAvailable: 9
        selector: {matchExpressions: [{key: quorate.dev/stage, operator: Exists}]}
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
expect:
  - never:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-0" && w.reason ==
        "DisruptionBudget")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
