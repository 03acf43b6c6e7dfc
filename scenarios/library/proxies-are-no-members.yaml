apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: proxies-are-no-members
description: Proxies have the label of a StatefulSet's members. They do not stand in for the member that is down.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
    - {name: edge, count: 1, labels: {role: edge}}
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
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {labelSelector: {matchLabels: {app: zk}}, topologyKey: kubernetes.io/hostname}
            containers:
              - {name: main, image: 'example.test/zk:v1'}
            nodeSelector: {role: worker}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: proxy, namespace: apps}
      spec:
        replicas: 2
        selector: {matchLabels: {app: zk, component: proxy}}
        template:
          metadata: {labels: {app: zk, component: proxy}}
          spec: {containers: [{name: main, image: 'example.test/proxy:v1'}], nodeSelector: {role: edge}}
    - apiVersion: quorate.dev/v1alpha1
      kind: Quorum
      metadata: {name: zk, namespace: apps}
      spec: {statefulSetName: zk}
steps:
  - at: 0s
    failPods:
      namespace: apps
      selector: {matchLabels: {statefulset.kubernetes.io/pod-name: zk-2}}
      mode: NotReady
  - at: 2m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        installer: {image: 'example.test/installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: worker}}
expect:
  - never:
      kind: Pod
      namespace: apps
      cel: size(objects.filter(p, p.metadata.name.matches("^zk-[0-9]$") && !has(p.metadata.deletionTimestamp) && p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) < 2
