apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: daemonset-blocks-drain
description: >
  With ignoreDaemonSets off, a DaemonSet's pod blocks the drain by name. Once it is on, the pod
  stays through the reboot and is never evicted.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: logs, namespace: apps}
      spec:
        selector: {matchLabels: {app: logs}}
        template:
          metadata: {labels: {app: logs}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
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
        drain: {ignoreDaemonSets: false}
  - at: 4m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {drain: {ignoreDaemonSets: true}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "DrainBlocked" && w.message.contains("apps/logs"))
    within: 10s
  - never:
      kind: Pod
      namespace: apps
      cel: objects.exists(p, has(p.metadata.deletionTimestamp))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
