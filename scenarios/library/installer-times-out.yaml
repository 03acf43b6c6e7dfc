apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: installer-times-out
description: >
  An installer needs longer than its timeout allows. It is stopped and counts as failed, until the
  timeout is raised.
duration: 25m
timing: {podRun: 3m}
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
        installer: {image: example.test/installer:v1, timeout: 1m}
        interrupt: {type: Reboot}
  - at: 8m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {installer: {timeout: 10m}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "InstallerFailed")
    within: 2m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
