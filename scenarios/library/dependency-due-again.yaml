apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dependency-due-again
description: >
  An old node is due for a repeat of one rollout, and waits for a window. A second rollout that depends on
  the first still sets up a new node.
duration: 20h
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: patch}
      spec:
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        repeatInterval: 1h
        skipIf: {image: 'example.test/probe:v1'}
        windows:
          - {end: '01:00', start: '00:00'}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        dependsOn:
          - {name: patch}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        startupTaints: [example.test/driver]
  - at: 3h
    patch:
      kind: NodeRollout
      name: patch
      merge: {spec: {skipIf: {env: [{name: FAIL_ON, value: worker-1}]}}}
  - at: 6h
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: fresh, labels: {role: worker}}
      spec: {taints: [{effect: NoSchedule, key: example.test/driver}]}
expect:
  - atEnd:
      kind: Node
      name: fresh
      cel: size(object.spec.?taints.orValue([])) == 0
