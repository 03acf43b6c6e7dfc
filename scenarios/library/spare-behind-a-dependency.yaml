apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: spare-behind-a-dependency
description: >
  A drain waits for a new node, which first needs a SameNode dependency that does not list the node's
  start-up taint.
duration: 6h
cluster:
  nodes:
    - {name: system, count: 1, labels: {role: system}}
  objects:
    - apiVersion: v1
      kind: Node
      metadata: {name: worker-0, labels: {role: worker}}
      spec: {taints: []}
      status:
        allocatable: {cpu: "8", example.test/gpu: "2", memory: 32Gi, pods: "110"}
        capacity: {cpu: "8", example.test/gpu: "2", memory: 32Gi, pods: "110"}
    - apiVersion: v1
      kind: Node
      metadata: {name: worker-1, labels: {role: worker}}
      spec: {taints: []}
      status:
        allocatable: {cpu: "8", example.test/gpu: "2", memory: 32Gi, pods: "110"}
        capacity: {cpu: "8", example.test/gpu: "2", memory: 32Gi, pods: "110"}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: apps}
      spec:
        replicas: 4
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - name: main
                image: example.test/web:v1
                resources: {limits: {example.test/gpu: "1"}, requests: {example.test/gpu: "1"}}
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: web, namespace: apps}
      spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: packages}
      spec:
        installer: {image: 'example.test/installer:v1'}
        nodeSelector: {matchLabels: {role: worker}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        dependsOn:
          - {name: packages, scope: SameNode}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
        startupTaints: [example.test/driver]
  - at: 10m
    apply:
      apiVersion: v1
      kind: Node
      metadata: {name: fresh, labels: {role: worker}}
      spec: {taints: [{effect: NoSchedule, key: example.test/driver}]}
      status:
        allocatable: {cpu: "8", example.test/gpu: "2", memory: 32Gi, pods: "110"}
        capacity: {cpu: "8", example.test/gpu: "2", memory: 32Gi, pods: "110"}
expect:
  - atEnd:
      kind: NodeRollout
      name: driver
      cel: object.status.phase == "Complete"
