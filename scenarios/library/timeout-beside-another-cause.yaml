apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: timeout-beside-another-cause
description: A drain has timed out, and the dependency is then deleted. Status names both.
duration: 3h
cluster:
  nodes:
    - {name: worker, count: 4, labels: {role: worker}}
    - {name: cp, count: 1, labels: {role: cp}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: stuck, namespace: apps}
      spec: {containers: [{name: m, image: 'example.test/app:v1'}], nodeName: worker-0}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: cp}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: cp}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        dependsOn:
          - {name: cp}
        drain: {timeout: 5m}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
  - when:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Failed"
    delete: {kind: NodeRollout, name: cp}
  - at: 20m
    delete: {kind: Pod, namespace: apps, name: stuck}
expect:
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.conditions.exists(c, c.message.contains("does not exist"))
