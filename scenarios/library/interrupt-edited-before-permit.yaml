apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: interrupt-edited-before-permit
description: >
  Three interrupts have been ordered and have yet to start when their specs are edited. A restart of
  services becomes a reboot, and a reboot a restart: both pods are replaced. A reboot that gains a restart
  of services already covers that restart, so its pod is kept.
duration: 12m
timing: {podStart: 20s}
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
        interrupt: {type: RestartServices, services: [containerd]}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: b}
      spec:
        nodeSelector: {matchLabels: {role: b}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: c}
      spec:
        nodeSelector: {matchLabels: {role: c}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        config: {app.conf: workers=2}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "a-0" && p.status.phase == "Pending")
    after: 2s
    patch:
      kind: NodeRollout
      name: a
      merge: {spec: {interrupt: {type: Reboot, services: null}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "b-0" && p.status.phase == "Pending")
    after: 2s
    patch:
      kind: NodeRollout
      name: b
      merge: {spec: {interrupt: {type: RestartServices, services: [containerd]}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "c-0" && p.status.phase == "Pending")
    after: 2s
    patch:
      kind: NodeRollout
      name: c
      merge: {spec: {configInterrupts: {app.conf: {type: RestartServices, services: [app]}}}}
expect:
  - eventually:
      kind: Node
      name: a-0
      cel: object.metadata.annotations["quorate.dev/work"].contains("bootID")
  - never:
      kind: Node
      name: b-0
      cel: object.status.conditions.exists(c, c.type == "Ready" && c.status != "True")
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
