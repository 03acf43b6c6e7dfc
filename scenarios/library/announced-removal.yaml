apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: announced-removal
description: >
  Karpenter announces that it will remove a node whose installer is running, and then removes it. That
  does not count as a failure of the change, and the rollout goes on.
duration: 20m
timing: {podRun: 2m}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - when: &installing
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-1" && p.status.phase == "Running")
    patch:
      kind: Node
      name: worker-1
      merge: {spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}}
  - when: *installing
    after: 30s
    rebootNode: {node: worker-1}
  - when: *installing
    after: 100s
    delete: {kind: Node, name: worker-1}
expect:
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
