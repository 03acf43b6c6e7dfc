apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: deleted-mid-reboot
description: >
  A node is deleted while it reboots, long before it would have been given up. Nothing shows that
  it came back, so it counts as failed and no other starts.
duration: 12m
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
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && "quorate.dev/permit" in p.metadata.annotations)
    after: 10s
    delete: {kind: Node, name: worker-0}
expect:
  - never:
      kind: Node
      name: worker-1
      cel: >
        "quorate.dev/held-by" in object.metadata.labels
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Failed" &&
        object.status.conditions.exists(c, c.reason == "TooManyFailures")
