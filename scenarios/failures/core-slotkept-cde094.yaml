apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-slotkept-cde094
description: 'SlotKept: slot freed early. Found in run 2089 of fuzz core, seed 404.'
controller: core
seed: 607657919414
duration: 51m
cluster:
  nodes:
    - {name: node, count: 4, labels: {role: member}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: app0, namespace: apps}
      spec:
        replicas: 1
        selector: {matchLabels: {app: app0}}
        serviceName: app0
        template:
          metadata: {labels: {app: app0}}
          spec:
            containers:
              - {name: app0, image: 'example.test/app0:v1', resources: {}}
            tolerations:
              - {key: node.kubernetes.io/unschedulable, operator: Equal}
        updateStrategy: {}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: app0, namespace: apps}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: app0}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    delete: {kind: Pod, namespace: apps, selector: {matchLabels: {app: app0}}}
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "kernel" && n.metadata.annotations["quorate.dev/work"].contains("Settling") && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    delete: {kind: Pod, namespace: apps, selector: {matchLabels: {app: app0}}}
