apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: interrupts-come-to-nothing
description: >
  Three interrupts are permitted, and none takes effect. The permit of one reboot never arrives, the agent
  of another fails, and the pod of a restart is deleted. Each is given up within minutes and ordered
  again, and only the second is a failure.
duration: 40m
cluster:
  nodes:
    - {name: a, count: 1, labels: {role: a}}
    - {name: b, count: 1, labels: {role: b}}
    - {name: c, count: 1, labels: {role: c}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: a}
      spec:
        nodeSelector: {matchLabels: {role: a}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "a-0" && p.status.phase == "Pending")
    apiFault: {verb: patch, kind: Pod, error: ServerError, count: 1}
  - at: 5m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: b}
      spec:
        nodeSelector: {matchLabels: {role: b}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "b-0" && p.status.phase == "Pending")
    apiFault: {verb: patch, kind: Pod, error: ServerError, count: 1}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "b-0" && p.status.phase == "Running")
    after: 2s
    failPods: {node: b-0, mode: Exit, for: 1s}
  - at: 15m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: c}
      spec:
        nodeSelector: {matchLabels: {role: c}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [containerd]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "c-0" && p.status.phase == "Pending")
    apiFault: {verb: patch, kind: Pod, error: ServerError, count: 1}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "c-0" && p.status.phase == "Running")
    after: 100ms
    crashController: {down: 15s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "c-0" && p.status.phase == "Running")
    after: 1s
    delete:
      kind: Pod
      namespace: quorate-system
      selector: {quorate.dev/stage: interrupt}
expect:
  - eventually:
      kind: NodeRollout
      name: a
      cel: object.status.waiting.exists(w, w.reason == "PodNotStarted")
  - eventually:
      kind: NodeRollout
      name: b
      cel: object.status.waiting.exists(w, w.reason == "InterruptFailed")
  - eventually:
      kind: NodeRollout
      name: c
      cel: object.status.waiting.exists(w, w.reason == "PodNotStarted")
  - atEnd:
      kind: NodeRollout
      name: a
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
  - atEnd:
      kind: NodeRollout
      name: b
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
  - atEnd:
      kind: NodeRollout
      name: c
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
