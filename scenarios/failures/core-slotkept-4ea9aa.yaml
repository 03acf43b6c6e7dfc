apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-slotkept-4ea9aa
description: 'SlotKept: slot freed early. Found in run 5808 of fuzz core, seed 10404.'
controller: core
seed: 607959159905
duration: 21m
timing: {podStart: 8s, podStop: 500ms, reboot: 25s, shutdownGracePeriod: 30s}
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: app0, namespace: apps}
      spec:
        replicas: 2
        selector: {matchLabels: {app: app0}}
        serviceName: app0
        template:
          metadata: {labels: {app: app0}}
          spec: {containers: [{name: app0, image: 'example.test/app0:v1', resources: {}}]}
        updateStrategy: {}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: app1, namespace: apps}
      spec:
        replicas: 1
        selector: {matchLabels: {app: app1}}
        serviceName: app1
        template:
          metadata: {labels: {app: app1}}
          spec:
            containers:
              - {name: app1, image: 'example.test/app1:v1', resources: {}}
            tolerations:
              - {effect: NoExecute, key: node.kubernetes.io/unschedulable, operator: Equal}
        updateStrategy: {}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app2, namespace: apps}
      spec:
        replicas: 2
        selector: {matchLabels: {app: app2}}
        strategy: {}
        template:
          metadata: {labels: {app: app2}}
          spec: {containers: [{name: app2, image: 'example.test/app2:v1', resources: {}}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        config: {etcd.yaml: "1", net.conf: "1"}
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {staticPods: [etcd], type: RestartStaticPods}
        nodeSelector: {matchLabels: {role: member}}
  - when:
      kind: Node
      cel: objects.exists(n, n.status.conditions.exists(c, c.type == "Ready" && c.status != "True"))
    failPods:
      namespace: etcd
      selector: {matchLabels: {app: etcd}}
      mode: LateStatus
      delay: 1m30s
      for: 2m
  - when:
      kind: Pod
      cel: objects.exists(p, has(p.metadata.deletionTimestamp))
    failPods:
      namespace: etcd
      selector: {matchLabels: {app: etcd}}
      mode: LateStatus
      delay: 5s
      for: 10s
  - at: 8s
    patch:
      kind: NodeRollout
      name: kernel
      merge:
        spec:
          configInterrupts: {'*.yaml': {drain: null, services: null, staticPods: null, type: Reboot}}
