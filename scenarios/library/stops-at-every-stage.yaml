apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: stops-at-every-stage
description: >
  Nodes are taken out of their rollouts at different stages. One node is excluded while its installer
  runs, one is reset during verify and one is deselected while it soaks. Each is given back with nothing
  left on it.
duration: 25m
timing: {podRun: 1m}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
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
        maxUnavailable: 3
        verify: {image: example.test/verify:v1}
        soak: 5m
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    patch:
      kind: Node
      name: worker-0
      merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "verify" &&
        p.spec.nodeName == "worker-1" && p.status.phase == "Running")
    patch:
      kind: Node
      name: worker-1
      merge: {metadata: {annotations: {quorate.dev/reset: "true"}}}
  - when:
      kind: Node
      name: worker-2
      cel: object.metadata.annotations["quorate.dev/work"].contains("Soaking")
    patch:
      kind: Node
      name: worker-2
      merge: {metadata: {labels: {role: spare}}}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
