apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: permit-is-lost
description: >
  The API server fails the one write that would give an installer its permit. The pod gives up having done
  nothing, which does not count as a failure, and another pod is created after a backoff.
duration: 10m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
steps:
  - at: 0s
    apiFault: {verb: patch, kind: Pod, error: ServerError, count: 1}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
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
