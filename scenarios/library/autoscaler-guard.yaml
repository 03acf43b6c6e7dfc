apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: autoscaler-guard
description: >
  An autoscaler removes nodes that are empty and cordoned, as a drained node is. While a node is held,
  annotations keep the autoscaler away. Afterwards the node has only the annotations that it had before.
duration: 15m
timing: {reboot: 20s}
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    patch:
      kind: Node
      name: worker-1
      merge: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}
  - at: 0s
    autoscaler: {cordonedFor: 15s, for: 10m}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - eventually:
      kind: Node
      name: worker-0
      cel: >
        object.metadata.annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] == "true"
    within: 10s
  - atEnd:
      kind: Node
      cel: >
        objects.all(n, !("cluster-autoscaler.kubernetes.io/scale-down-disabled" in n.metadata.annotations))
  - atEnd:
      kind: Node
      cel: >
        objects.filter(n, "karpenter.sh/do-not-disrupt" in n.metadata.annotations).map(n, n.metadata.name) == ["worker-1"]
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
catches:
  - {controller: leaves-autoscalers-free, invariant: KeptFromAutoscalers}
