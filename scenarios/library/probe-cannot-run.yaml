apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: probe-cannot-run
description: >
  The command of skipIf is not found, and exits 127, for the first three minutes. That says nothing about
  the node, so skipIf is run again with backoff, and then finds that no node needs the change.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    failPods: {image: example.test/probe:v1, mode: Exit, exitCode: 127, for: 3m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        skipIf: {image: example.test/probe:v1}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "SkipIfFailed")
    within: 1m
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
