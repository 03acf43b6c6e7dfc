apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: tainted-mid-drain
description: >
  An autoscaler taints a node that is being drained, and later changes its mind. The node is given
  back at once, and is started again when the taint has gone.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: apps}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - when:
      kind: Node
      name: worker-0
      cel: object.spec.?unschedulable.orValue(false)
    patch:
      kind: Node
      name: worker-0
      merge: {spec: {taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]}}
  - at: 5m
    patch:
      kind: Node
      name: worker-0
      merge: {spec: {taints: null}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: >
        object.status.phase == "Blocked" && object.status.waiting.exists(w, w.node == "worker-0" &&
        w.reason == "NodeCordoned")
    within: 2m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
