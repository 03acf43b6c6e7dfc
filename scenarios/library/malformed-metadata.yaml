apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: malformed-metadata
description: >
  The operator's annotations are overwritten with rubbish: on a node that is about to reboot, on one that
  has finished, and in the record of slots. No node is left cordoned, or rebooted twice.
duration: 30m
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
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-1")
    patch:
      kind: Node
      name: worker-1
      merge: {metadata: {annotations: {quorate.dev/work: "{not json"}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-1")
    patch:
      kind: Node
      name: worker-0
      merge: {metadata: {annotations: {state.quorate.dev/kernel: "[]"}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-2")
    delete: {kind: ConfigMap, namespace: quorate-system, name: quorate-slots}
expect:
  - always:
      kind: Node
      cel: size(objects.filter(n, n.spec.?unschedulable.orValue(false))) <= 1
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
  - atEnd:
      kind: Pod
      namespace: quorate-system
      cel: size(objects) == 0
