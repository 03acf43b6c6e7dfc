apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: window-closes-on-installer
description: >
  The window closes while an installer that restarts etcd is running. The installer is frozen, and
  finishes in the next window.
duration: 35m
timing: {podRun: 2m}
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
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
        windows: [{start: "00:10", end: "00:11"}, {start: "00:17", end: "01:00"}]
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.node == "worker-0" && w.reason == "OutsideWindow")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
