apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: members-stay-spread
description: A StatefulSet that prefers to be spread is restarted while a drain is stuck. By default nothing steers its members onto the one finished node.
duration: 1h30m
cluster:
  nodes:
    - {name: worker, count: 6, labels: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: zk, namespace: apps}
      spec:
        replicas: 3
        selector: {matchLabels: {app: zk}}
        serviceName: zk
        template:
          metadata: {labels: {app: zk}}
          spec:
            affinity:
              podAntiAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - podAffinityTerm:
                      labelSelector: {matchLabels: {app: zk}}
                      topologyKey: kubernetes.io/hostname
                    weight: 100
            containers:
              - {name: main, image: 'example.test/zk:v1'}
    - apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: zk, namespace: apps}
      spec: {statefulSetName: zk}
    - apiVersion: v1
      kind: Pod
      metadata: {name: stuck, namespace: apps}
      spec: {containers: [{name: m, image: 'example.test/app:v1'}], nodeName: worker-1}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        drain: {}
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
  - at: 30m
    patch:
      kind: StatefulSet
      namespace: apps
      name: zk
      merge: {spec: {template: {metadata: {annotations: {restartedAt: now}}}}}
  - at: 50m
    delete: {kind: Pod, namespace: apps, name: stuck}
expect:
  - atEnd:
      kind: Pod
      namespace: apps
      cel: '!objects.exists(p, p.metadata.name.startsWith("zk") && has(p.spec.nodeName) && objects.exists(q, q.metadata.name.startsWith("zk") && q.metadata.name != p.metadata.name && q.spec.?nodeName.orValue("") == p.spec.nodeName))'
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Complete"
