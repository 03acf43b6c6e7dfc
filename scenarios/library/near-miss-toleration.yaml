apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: near-miss-toleration
description: >
  One pod tolerates the cordon, and stays. Another names the cordon's key with a different
  effect, which tolerates nothing, so it has to leave before the reboot.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: resident, namespace: apps}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
        tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}]
    - apiVersion: v1
      kind: Pod
      metadata: {name: near-miss, namespace: apps}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
        tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoExecute}]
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
        drain: {force: true}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
  - atEnd:
      kind: Pod
      namespace: apps
      cel: objects.map(p, p.metadata.name) == ["resident"]
catches:
  - {controller: toleration-key-only, invariant: DrainBeforeReboot}
