apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: marks-leave-with-the-hold
description: >
  Three rollouts each have a node drained, out of its load balancers and tainted against a DaemonSet, and
  have tainted their other node. One is paused, one archived and one deleted. Every label and taint is
  removed, except a label that was there before.
duration: 15m
cluster:
  nodes:
    - {name: a, count: 2, labels: {role: a}}
    - {name: b, count: 2, labels: {role: b}}
    - {name: c, count: 2, labels: {role: c, node.kubernetes.io/exclude-from-external-load-balancers: ""}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: exporter, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: exporter}}
        template:
          metadata: {labels: {app: exporter}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    failPods: {image: example.test/installer:v1, mode: NeverStart, for: 10m}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: a}
      spec:
        nodeSelector: {matchLabels: {role: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        drain: {preferUpdatedNodes: true, daemonSets: [{namespace: kube-system, name: exporter}]}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: b}
      spec:
        nodeSelector: {matchLabels: {role: b}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        drain: {preferUpdatedNodes: true, daemonSets: [{namespace: kube-system, name: exporter}]}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: c}
      spec:
        nodeSelector: {matchLabels: {role: c}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        drain: {preferUpdatedNodes: true, daemonSets: [{namespace: kube-system, name: exporter}]}
  - at: 2m
    patch: {kind: NodeRollout, name: a, merge: {spec: {paused: true}}}
  - at: 2m
    patch: {kind: NodeRolloutRevision, name: b-1, merge: {spec: {lifecycleState: Archived}}}
  - at: 2m
    delete: {kind: NodeRollout, name: c}
expect:
  - eventually:
      kind: Node
      cel: >
        objects.all(n, size(n.spec.?taints.orValue([]).filter(t, t.key.contains("quorate.dev/"))) == 1) &&
        size(objects.filter(n, "node.kubernetes.io/exclude-from-external-load-balancers" in n.metadata.labels)) == 4
    within: 2m
  - atEnd:
      kind: Node
      cel: >
        objects.all(n, size(n.spec.?taints.orValue([])) == 0 && !n.metadata.?annotations.orValue({}).exists(k, k.startsWith("quorate.dev/")) &&
        ("node.kubernetes.io/exclude-from-external-load-balancers" in n.metadata.labels) == (n.metadata.labels.role == "c"))
  - atEnd: {kind: DaemonSet, namespace: kube-system, name: exporter, cel: object.status.numberReady == 6}
