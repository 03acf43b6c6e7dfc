apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: crash-before-verify-is-made
description: >
  The operator crashes after it has decided to run verify and before it has created the pod, and is down
  until the pod's start deadline has passed. The restarted operator, whose cache has yet to show the
  rollout, creates another pod after a backoff, and status says why the node waits.
duration: 8m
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
        interrupt: {type: None}
        verify: {image: example.test/verify:v1}
  - when:
      kind: Node
      name: worker-0
      cel: object.metadata.annotations["quorate.dev/work"].contains('"stage":"verify"')
    crashController: {down: 100s, staleBy: 2m}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-0" && w.reason ==
        "PodNotStarted")
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.?failedNodes.orValue(0) > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
