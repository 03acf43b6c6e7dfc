apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: protected-pod-arrives
description: >
  A protected pod is placed on a node that is already cordoned and installing. The node is given
  back, and is rebooted only after that pod has gone.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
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
        protectedPods: {matchLabels: {app: trainer}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: trainer, namespace: default, labels: {app: trainer}}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
  - at: 10m
    delete: {kind: Pod, name: trainer}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "ProtectedPods")
    within: 2m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
