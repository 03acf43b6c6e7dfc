apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: daemon-broken-beforehand
description: >
  A DaemonSet is broken on a node before the rollout is created, and stays broken. That is not blamed on
  the change, and the node is finished.
duration: 12m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: logs, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: logs}}
        template:
          metadata: {labels: {app: logs}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: logs}, mode: NotReady, for: 10m}
  - at: 10s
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
      cel: object.status.phase == "Complete"
    within: 4m
