apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: one-zone-at-a-time
description: >
  maxUnavailable would allow every node at once, but topologyKey keeps the work within one zone until that
  zone is done.
duration: 30m
cluster:
  nodes:
    - {name: east, count: 2, labels: {role: worker, topology.kubernetes.io/zone: east}}
    - {name: west, count: 2, labels: {role: worker, topology.kubernetes.io/zone: west}}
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
        maxUnavailable: 100%
        topologyKey: topology.kubernetes.io/zone
expect:
  - never:
      kind: Node
      cel: >
        objects.exists(n, n.metadata.name.startsWith("east") &&
        n.spec.?unschedulable.orValue(false)) &&
        objects.exists(n, n.metadata.name.startsWith("west") &&
        n.spec.?unschedulable.orValue(false))
  - eventually:
      kind: Node
      cel: size(objects.filter(n, n.spec.?unschedulable.orValue(false))) == 2
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 4
