# A crash changes when the StatefulSet is edited. Both runs end with the same spec and the same ready
# pods, and core never writes it. Under OnDelete, currentRevision only records the path that was taken.
apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: statefulset-remembers-its-path}
controller: core
duration: 10m
cluster:
  nodes: [{name: edge, count: 1}]
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: broker, namespace: default}
      spec:
        replicas: 2
        selector: {matchLabels: {app: broker}}
        template:
          metadata: {labels: {app: broker}, annotations: {build: one}}
          spec: {containers: [{name: broker, image: example.test/broker:v1}]}
steps:
  - at: 0s
    crashController: {down: 58s}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: sysctl}
      spec: {nodeSelector: {}, installer: {image: example.test/sysctl:v1}}
  - when: {kind: NodeRolloutRevision, cel: size(objects) > 0}
    patch: {kind: StatefulSet, name: broker, merge: {spec: {template: {metadata: {annotations: {build: two}}}}}}
  - at: 1m
    patch:
      kind: StatefulSet
      name: broker
      merge: {spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}, template: {metadata: {annotations: {build: three}}}}}
  - at: 2m
    delete: {kind: Pod, namespace: default, selector: {app: broker}}
expect:
  - atEnd: {kind: StatefulSet, name: broker, cel: object.status.updatedReplicas == 2 && object.status.readyReplicas == 2}
sweep: {sameEndState: true}
