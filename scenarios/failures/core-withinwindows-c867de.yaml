apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-withinwindows-c867de
description: 'WithinWindows: went on outside the windows. Found in run 1446 of fuzz core, seed 10005.'
controller: core
seed: 826183315415
duration: 38m
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
        startupTaints: [example.test/not-set-up]
        windows:
          - {end: '00:01', start: '00:00'}
  - afterWrite: 24
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: added-1, labels: {kubernetes.io/hostname: added-1, role: member}}
      spec: {}
  - at: 0s
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: added-1, labels: {kubernetes.io/hostname: added-1, role: member}}
      spec: {taints: [{effect: NoSchedule, key: example.test/not-set-up}]}
