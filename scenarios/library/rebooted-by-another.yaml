apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: rebooted-by-another
description: >
  Someone else reboots a node after its installer, while the interrupt's pod has yet to start. That reboot
  does the job, and there is no second one. The node still keeps its slot until its etcd member is back.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker, etcd: member}}
    - {name: peer, count: 2, labels: {etcd: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {etcd: member}}
steps:
  - at: 0s
    failPods: {selector: {quorate.dev/stage: interrupt}, mode: NeverStart, for: 10m}
  - at: 1s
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
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt")
    after: 5s
    rebootNode: {node: worker-0, down: 1m}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        "quorate.dev/permit" in p.metadata.annotations)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
