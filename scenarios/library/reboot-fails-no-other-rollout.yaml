apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: reboot-fails-no-other-rollout
description: >
  A rebooted kubelet reports NotReady for 30 s until its network is up. A second rollout, which had
  installed packages there, does not count the node as failed.
duration: 1h
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: cni, namespace: apps}
      spec:
        selector: {matchLabels: {app: cni}}
        template:
          metadata: {labels: {app: cni}}
          spec: {containers: [{name: m, image: 'example.test/app:v1'}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: packages}
      spec:
        installer: {image: 'example.test/installer:v1'}
        nodeSelector: {matchLabels: {role: worker}}
        repeatInterval: 24h
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: reboot}
      spec:
        dependsOn:
          - {name: packages, scope: SameNode}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
  - when:
      kind: Node
      name: worker-0
      cel: object.metadata.annotations.exists(k, object.metadata.annotations[k].contains("Settling"))
    notReady: {node: worker-0, for: 30s}
expect:
  - never:
      kind: NodeRollout
      name: packages
      cel: object.status.phase == "Failed"
