apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: tail-starves
description: >
  Each window fits half the fleet, and there is a new revision before the next. The nodes that
  missed the first round go first in the second, so none is left out for ever.
duration: 50m
cluster:
  nodes:
    - {name: worker, count: 4, labels: {role: worker}}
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
        soak: 5m
        windows: [{start: "00:05", end: "00:15"}, {start: "00:25", end: "00:35"}]
  - at: 19m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {installer: {image: example.test/installer:v2}}}
expect:
  - atEnd:
      kind: Node
      cel: objects.map(n, n.metadata.labels["revision.quorate.dev/kernel"]) == ["1", "1", "2", "2"]
