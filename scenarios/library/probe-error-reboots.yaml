apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: probe-error-reboots
description: >
  The image of skipIf cannot be pulled. That is no evidence that a node needs a reboot, so the
  first node fails untouched and the rollout stops.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    failPods: {namespace: quorate-system, image: example.test/probe:v1, mode: NeverStart}
  - at: 1s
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
  - never:
      kind: Node
      cel: objects.exists(n, n.spec.?unschedulable.orValue(false))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "SkipIfFailed")
catches:
  - {controller: probe-error-means-due, invariant: StopsOnFailures}
