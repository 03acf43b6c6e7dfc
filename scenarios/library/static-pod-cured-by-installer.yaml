apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: static-pod-cured-by-installer
description: >
  A static pod outside any quorum is broken, and the installer cures it by restarting it. It is back
  before the interrupt begins, which then has nothing to restart. That does not count as a failure.
duration: 15m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: cp}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: apiserver-cp-0
        namespace: kube-system
        labels: {app: apiserver}
        annotations: {kubernetes.io/config.mirror: static}
      spec:
        nodeName: cp-0
        containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: apiserver}, mode: NotReady, for: 30s}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: fix}
      spec:
        nodeSelector: {matchLabels: {role: cp}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [apiserver]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Succeeded")
    crashController: {down: 45s}
expect:
  - never:
      kind: NodeRollout
      name: fix
      cel: object.status.phase == "Failed"
  - atEnd:
      kind: NodeRollout
      name: fix
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
