apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: crash-during-reboot
description: >
  The operator crashes while a node that it rebooted is down. The restarted operator has to work out from
  stored state that the reboot has happened.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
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
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt")
    after: 10s
    crashController: {down: 2m}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
catches:
  - {controller: forgets-reboot, invariant: NoNeedlessInterrupt}
