apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: node-dies-mid-install
description: >
  A second node dies while the first is being installed, which leaves no room under
  maxUnavailable. The first is given back unrebooted, and goes on from its interrupt once the
  other has returned.
duration: 25m
timing: {podRun: 2m}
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
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    rebootNode: {node: worker-2, down: 7m}
expect:
  - always:
      kind: Node
      cel: >
        size(objects.filter(n, !n.status.?conditions.orValue([]).exists(c, c.type == "Ready" &&
        c.status == "True"))) <= 1
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
