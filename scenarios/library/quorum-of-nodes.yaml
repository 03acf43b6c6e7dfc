apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: quorum-of-nodes
description: >
  Three servers run etcd outside any pod, and a Quorum selects the nodes. A rollout that allows
  all at once still restarts them one at a time, and waits while one is down.
duration: 25m
cluster:
  nodes:
    - {name: server, count: 3, labels: {role: server}}
  objects:
    - apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: etcd, namespace: kube-system}
      spec:
        nodeSelector: {matchLabels: {role: server}}
        members: 3
steps:
  - at: 0s
    rebootNode: {node: server-2, down: 5m}
  - at: 35s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: k3s}
      spec:
        nodeSelector: {matchLabels: {role: server}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [k3s], drain: false}
        maxUnavailable: 100%
  - at: 12m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: server}}
        interrupt: {type: Reboot}
        maxUnavailable: 100%
expect:
  - never: {kind: Node, cel: 'size(objects.filter(n, n.spec.?unschedulable.orValue(false))) > 1'}
  - eventually:
      kind: NodeRollout
      name: k3s
      cel: object.status.phase == "Blocked" && object.status.conditions.exists(c, c.reason == "NodeNotReady")
    within: 3m
  - atEnd:
      kind: NodeRollout
      name: k3s
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: ignores-node-quorums, invariant: NodeQuorumSafety}
  - {controller: needs-an-installer, invariant: InstalledAsRecorded}
