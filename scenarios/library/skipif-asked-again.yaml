apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: skipif-asked-again
description: After a drain timeout an administrator reboots the node by hand, so skipIf now succeeds. It is not rebooted again.
duration: 3h
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: db, namespace: apps}
      spec:
        replicas: 1
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec:
            containers:
              - {name: m, image: 'example.test/app:v1'}
            nodeSelector: {kubernetes.io/hostname: worker-0}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: db, namespace: apps}
      spec: {maxUnavailable: 0, selector: {matchLabels: {app: db}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        drain: {timeout: 5m}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        skipIf: {env: [{name: FAIL_ON, value: worker-0}], image: 'example.test/probe:v1'}
  - at: 15m
    rebootNode: {node: worker-0, announce: 10s, down: 1m}
  - at: 15m
    delete: {kind: PodDisruptionBudget, namespace: apps, name: db}
  - at: 20m
    patch:
      kind: NodeRollout
      name: os
      merge: {spec: {skipIf: {env: [{name: FAIL_ON, value: none}], image: 'example.test/probe:v1'}}}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" && p.spec.nodeName == "worker-0")
