apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: administrators-cordon
description: >
  An administrator cordons worker-1 while an installer that needs no interrupt is running there.
  The installer finishes, and the node is given back with that cordon in place.
duration: 15m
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
        maxUnavailable: 2
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-1" && p.status.phase == "Running")
    cordon: {node: worker-1}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
  - atEnd:
      kind: Node
      cel: >
        objects.filter(n, n.spec.?unschedulable.orValue(false)).map(n, n.metadata.name) == ["worker-1"]
