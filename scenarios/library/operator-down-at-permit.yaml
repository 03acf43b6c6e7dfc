apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: operator-down-at-permit
description: >
  The operator is down while an installer, and later an interrupt, waits for its permit. Each pod
  gives up having done nothing, and is ordered again.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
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
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install")
    crashController: {down: 1m}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt")
    crashController: {down: 1m}
expect:
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Failed"
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
