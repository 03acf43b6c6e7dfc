apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: leave-load-balancer
description: >
  A node leaves external load balancers before it reboots, and rejoins them before the next one
  leaves.
duration: 1h
cluster:
  nodes:
  - name: worker
    count: 2
    labels: {role: worker}
steps:
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: os}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
      drain: {loadBalancerDelay: 45s}
expect:
- eventually: {kind: Node, cel: 'objects.exists(n, "node.kubernetes.io/exclude-from-external-load-balancers" in n.metadata.labels)'}
  within: 30m
- atEnd: {kind: NodeRollout, name: os, cel: object.status.phase == "Complete" && object.status.updatedNodes == 2}
- never: {kind: Node, cel: 'objects.all(n, "node.kubernetes.io/exclude-from-external-load-balancers" in n.metadata.labels)'}
- atEnd: {kind: Node, cel: '!objects.exists(n, "node.kubernetes.io/exclude-from-external-load-balancers" in n.metadata.labels)'}
catches:
- {controller: stays-in-load-balancers, invariant: LeavesLoadBalancers}
- {controller: hurries-load-balancers, invariant: LeavesLoadBalancers}
