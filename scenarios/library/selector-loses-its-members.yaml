apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: selector-loses-its-members
description: >
  An edit leaves a Quorum with a selector that matches none of its static members, and the next
  edit with one that is invalid. The members are missing and have not gone, so no node is worked
  on as a repair.
duration: 18m
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    patch:
      kind: Quorum
      namespace: kube-system
      name: etcd
      merge: {spec: {selector: {matchLabels: {app: ectd}}}}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - at: 2m
    patch:
      kind: Quorum
      namespace: kube-system
      name: etcd
      merge: {spec: {selector: {matchLabels: {app: "etcd!"}}}}
  - at: 4m
    patch:
      kind: Quorum
      namespace: kube-system
      name: etcd
      merge: {spec: {selector: {matchLabels: {app: etcd}}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.message.contains("matches only 0"))
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.message.contains("invalid selector"))
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
