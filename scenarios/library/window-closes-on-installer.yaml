apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: window-closes-on-installer
description: >
  The window closes while an installer that restarts etcd is running. It is held, and finishes in
  the next window.
duration: 30m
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
        windows: [{start: "00:01", end: "00:02"}, {start: "00:08", end: "00:30"}]
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.node == "worker-0" && w.reason == "OutsideWindow")
    within: 4m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
