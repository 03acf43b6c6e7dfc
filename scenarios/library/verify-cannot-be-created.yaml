apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: verify-cannot-be-created
description: >
  The API server fails to create the pods of verify. On the first node the errors last, and the operator
  tries again after a backoff. On the others it fails once, just as the rollout is paused, and just as
  verify is taken out of the spec. No pod is made that is no longer wanted.
duration: 18m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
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
  - when:
      kind: Node
      name: worker-0
      cel: object.metadata.annotations["quorate.dev/work"].contains('"stage":"verify"')
    apiFault: {verb: create, kind: Pod, error: ServerError, for: 100s}
  - when:
      kind: Node
      name: worker-1
      cel: object.metadata.annotations["quorate.dev/work"].contains('"stage":"verify"')
    apiFault: {verb: create, kind: Pod, error: ServerError, count: 1}
  - when:
      kind: Node
      name: worker-1
      cel: object.metadata.annotations["quorate.dev/work"].contains('"stage":"verify"')
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: true}}
  - when:
      kind: Node
      name: worker-1
      cel: object.metadata.annotations["quorate.dev/work"].contains('"stage":"verify"')
    after: 2m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: false}}
  - when:
      kind: Node
      name: worker-2
      cel: object.metadata.annotations["quorate.dev/work"].contains('"stage":"verify"')
    apiFault: {verb: create, kind: Pod, error: ServerError, count: 1}
  - when:
      kind: Node
      name: worker-2
      cel: object.metadata.annotations["quorate.dev/work"].contains('"stage":"verify"')
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {verify: null}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-0" && w.reason ==
        "PodNotStarted")
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.?waiting.orValue([]).exists(w, w.node == "worker-1" && w.reason ==
        "Paused")
  - never:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "verify" &&
        p.spec.nodeName == "worker-2")
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.?failedNodes.orValue(0) > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
