apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: pods-deleted
description: >
  Someone deletes the operator's pods: skipIf and verify while they run, and the installer and the
  interrupt before they have started. Each is made again, and the node reboots once.
duration: 20m
timing: {podStart: 10s, podStop: 1s}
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
        verify: {image: example.test/verify:v1}
        skipIf: {image: example.test/probe:v1, command: ["false"]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "skip-if" &&
        p.status.phase == "Running")
    delete: {kind: Pod, namespace: quorate-system, selector: {quorate.dev/stage: skip-if}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install")
    delete: {kind: Pod, namespace: quorate-system, selector: {quorate.dev/stage: install}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt")
    delete: {kind: Pod, namespace: quorate-system, selector: {quorate.dev/stage: interrupt}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "verify" &&
        p.status.phase == "Running")
    delete: {kind: Pod, namespace: quorate-system, selector: {quorate.dev/stage: verify}}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
