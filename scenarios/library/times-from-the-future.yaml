apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: times-from-the-future
description: >
  The operator's clock was ten years ahead when it last wrote to three nodes: a backoff, a wait for
  probes, and a pod's start deadline. None of those times is waited for.
duration: 30m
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
        maxUnavailable: 3
        paused: true
  - at: 2s
    patch:
      kind: Node
      name: worker-0
      merge:
        metadata:
          labels: {quorate.dev/held-by: kernel}
          annotations:
            quorate.dev/work: >-
              {"v":1,"rollout":"kernel","revision":1,
              "stage":"Holding","retries":1,"notBefore":"2010-01-01T00:00:00Z"}
  - at: 2s
    patch:
      kind: Node
      name: worker-1
      merge:
        metadata:
          labels: {quorate.dev/held-by: kernel}
          annotations:
            quorate.dev/work: >-
              {"v":1,"rollout":"kernel","revision":1,
              "stage":"Holding","shakenUntil":"2010-01-01T00:00:00Z"}
  - at: 2s
    patch:
      kind: Node
      name: worker-2
      merge:
        metadata:
          labels: {quorate.dev/held-by: kernel}
          annotations:
            quorate.dev/work: >-
              {"v":1,"rollout":"kernel","revision":1,
              "stage":"Interrupting","order":{"stage":"interrupt","pod":"kernel-interrupt-0123456789ab",
              "at":"2010-01-01T00:00:00Z","expires":"2010-01-01T00:01:00Z","interrupt":{"services":["kubelet"]}}}
  - at: 2s
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: false}}
expect:
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
