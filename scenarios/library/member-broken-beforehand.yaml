apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: member-broken-beforehand
description: >
  One member of five is broken for reasons of its own, and the change does not fix it. Its node does not
  hold the only slot for ever.
duration: 25m
cluster:
  nodes:
    - {name: worker, count: 5, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 5, staticOn: {role: worker}}
steps:
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: worker-4, mode: NotReady}
  - at: 2m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Complete"
