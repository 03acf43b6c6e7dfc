apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: spare-is-no-canary
description: >
  A driver breaks the GPU DaemonSet on each node that gets it. The DaemonSet does not run on a new node
  that has a start-up taint, so that node does not count as the canary, and only the canary is broken.
duration: 1h
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: gpu, namespace: apps}
      spec:
        selector: {matchLabels: {app: gpu}}
        template:
          metadata: {labels: {app: gpu}}
          spec: {containers: [{name: m, image: 'example.test/app:v1'}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        canary: 1
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 3
        nodeSelector: {matchLabels: {role: worker}}
        startupTaints: [example.test/driver]
  - at: 0s
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: fresh, labels: {role: worker}}
      spec: {taints: [{effect: NoSchedule, key: example.test/driver}]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.spec.nodeName == "worker-0")
    failPods:
      namespace: apps
      selector: {matchExpressions: [{key: app, operator: In, values: [gpu]}]}
      node: worker-0
      mode: NotReady
expect:
  - never:
      kind: Node
      cel: objects.exists(n, n.metadata.name in ["worker-1", "worker-2"] && "quorate.dev/held-by" in n.metadata.labels)
  - eventually:
      kind: Node
      name: fresh
      cel: '!has(object.spec.taints)'
