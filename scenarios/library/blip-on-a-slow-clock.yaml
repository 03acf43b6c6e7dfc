apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: blip-on-a-slow-clock
description: >
  Every member reads unready for 50 s, and by one node's clock that began five minutes ago. The operator
  still treats the outage as recent, and touches no node until it is over.
duration: 12m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    clockSkew: {node: worker-0, behind: 5m}
  - at: 10s
    failPods: {namespace: kube-system, selector: {app: etcd}, mode: NotReady, for: 50s}
  - at: 12s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - never:
      kind: Pod
      cel: >
        objects.exists(p, p.metadata.namespace == "quorate-system") &&
        objects.filter(p, p.metadata.namespace == "kube-system").all(p,
        !p.status.conditions.exists(c, c.type == "Ready" && c.status == "True"))
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Complete"
