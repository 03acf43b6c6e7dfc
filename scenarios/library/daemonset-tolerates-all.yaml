apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: daemonset-tolerates-all
description: >
  A DaemonSet that must leave tolerates every taint, so its pod would always come back. The operator sees
  this beforehand, and cordons no node.
duration: 2h
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: ds, namespace: apps}
      spec:
        selector: {matchLabels: {app: ds}}
        template:
          metadata: {labels: {app: ds}}
          spec:
            containers:
              - {name: main, image: 'example.test/ds:v1'}
            tolerations:
              - {operator: Exists}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: apps}
      spec:
        replicas: 4
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: [{name: main, image: 'example.test/web:v1'}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        drain: {daemonSets: [{name: ds, namespace: apps}]}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
expect:
  - atEnd:
      kind: Node
      cel: '!objects.exists(n, n.spec.?unschedulable.orValue(false))'
