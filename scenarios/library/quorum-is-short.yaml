apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: quorum-is-short
description: >
  A Quorum is raised to five members while three exist. No node with a member is started until the
  declaration is put right.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    patch:
      kind: Quorum
      namespace: etcd
      name: etcd
      merge: {spec: {members: 5}}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - at: 4m
    patch:
      kind: Quorum
      namespace: etcd
      name: etcd
      merge: {spec: {members: 3}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" &&
        object.status.waiting.exists(w, w.reason == "InstallerPreconditionNotMet" &&
        w.message.contains("matches only 3"))
    within: 30s
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
