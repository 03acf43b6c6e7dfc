apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-harmstopsearly-926bc1
description: 'HarmStopsEarly: a change that breaks nodes goes on. Found in run 3 of fuzz core, seed 63.'
controller: core
seed: 12254501903
duration: 1h5m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: app1, namespace: apps}
      spec:
        selector: {matchLabels: {app: app1}}
        template:
          metadata: {labels: {app: app1}}
          spec:
            containers:
              - {name: app1, image: 'example.test/app1:v1', resources: {}}
            tolerations:
              - {effect: NoSchedule, key: node.kubernetes.io/unschedulable, operator: Equal, value: "true"}
        updateStrategy: {}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        installer: {image: 'example.test/driver-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    badReboot: {mode: DiesLater, delay: 1m40s, for: 12m}
  - at: 0s
    autoscaler: {notReadyFor: 4m, replaceAfter: 30s, for: 12m}
  - when:
      kind: Node
      cel: objects.exists(n, n.metadata.labels[?"quorate.dev/held-by"].orValue("") == "driver" && !n.metadata.?annotations[?"quorate.dev/work"].orValue("").startsWith('{"v":99'))
    after: 8s
    crashController: {afterWrites: 2, down: 25s}
