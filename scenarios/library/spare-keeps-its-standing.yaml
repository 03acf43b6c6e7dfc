apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: spare-keeps-its-standing
description: >
  A new revision is made while a new node with a start-up taint is soaking. The node is still tainted and
  empty, so it needs no window.
duration: 3h
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        soak: 5m
        startupTaints: [example.test/driver]
        windows:
          - {end: '21:00', start: '20:00'}
  - at: 1m
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: fresh, labels: {role: worker}}
      spec: {taints: [{effect: NoSchedule, key: example.test/driver}]}
  - when:
      kind: Node
      name: fresh
      cel: object.metadata.annotations.exists(k, object.metadata.annotations[k].contains("Soaking"))
    patch:
      kind: NodeRollout
      name: os
      merge: {spec: {installer: {image: 'example.test/installer:v2'}}}
expect:
  - atEnd:
      kind: Node
      name: fresh
      cel: '!object.spec.?taints.orValue([]).exists(t, t.key == "example.test/driver")'
