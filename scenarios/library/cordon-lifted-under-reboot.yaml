apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: cordon-lifted-under-reboot
description: >
  A machine takes eight minutes to shut down. Meanwhile someone uncordons it, and later deletes both the
  rollout and the finished pod that ordered the reboot. The cordon is put back, and stays until the new
  boot.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
steps:
  - at: 0s
    badReboot: {mode: Late, delay: 8m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - at: 1m
    patch:
      kind: Node
      name: worker-0
      merge: {spec: {unschedulable: false}}
  - at: 4m
    delete:
      kind: Pod
      namespace: quorate-system
      selector: {quorate.dev/stage: interrupt}
  - at: 4m
    delete: {kind: NodeRollout, name: kernel}
expect:
  - atEnd:
      kind: NodeRollout
      cel: size(objects) == 0
  - atEnd:
      kind: Node
      name: worker-0
      cel: >
        !object.spec.?unschedulable.orValue(false)
