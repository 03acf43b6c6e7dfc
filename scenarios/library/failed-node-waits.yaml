apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: failed-node-waits
description: >
  A node's installer fails. Then the window closes, the rollout is paused, and a member fails elsewhere.
  The node may be broken, so it keeps its slot through all three, and is finished once the installer is
  fixed.
duration: 35m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1, command: ["false"]}
        interrupt: {type: Reboot}
  - at: 1m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {windows: [{days: [Wed], start: "03:17", end: "03:18"}]}}
  - at: 5m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {windows: null, paused: true}}
  - at: 9m
    failPods: {namespace: etcd, node: worker-2, mode: NotReady, for: 4m}
  - at: 9m10s
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {paused: false}}
  - at: 15m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {installer: {command: null}}}
expect:
  - never:
      kind: Node
      name: worker-1
      cel: >
        object.metadata.labels[?"quorate.dev/held-by"].hasValue() &&
        !object.metadata.annotations["quorate.dev/work"].contains('"revision":2')
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Paused" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "InstallerFailed")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
