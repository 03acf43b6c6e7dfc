apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: interrupt-edited-before-permit
description: >
  A restart of services has been ordered when the spec is edited to ask for a reboot. The pod has
  had no permit, so it is replaced, and the node is rebooted.
duration: 10m
timing: {podStart: 20s}
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: runtime}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [containerd]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Pending")
    after: 2s
    patch:
      kind: NodeRollout
      name: runtime
      merge: {spec: {interrupt: {type: Reboot, services: null}}}
expect:
  - eventually:
      kind: Node
      name: worker-0
      cel: >
        object.status.conditions.exists(c, c.type == "Ready" && c.status != "True") ||
        object.metadata.annotations["quorate.dev/work"].contains("bootID")
  - atEnd:
      kind: NodeRollout
      name: runtime
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
