apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: kubelets-report-late
description: >
  Nodes reboot in seconds, and their kubelets report etcd a minute late and the network pod later still.
  Both read Ready from before the reboot, and each node keeps its slot until their status shows the
  reboot.
duration: 20m
timing: {reboot: 5s, podRun: 1s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: cni, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: cni}}
        template:
          metadata: {labels: {app: cni}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: proxy, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: proxy}}
        template:
          metadata: {labels: {app: proxy}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: etcd}, mode: LateStatus, delay: 60s, for: 8m}
  - at: 0s
    failPods: {namespace: kube-system, selector: {app: cni}, mode: LateStatus, delay: 150s, for: 3m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
expect:
  - never:
      kind: Pod
      cel: >
        objects.exists(p, p.metadata.namespace == "quorate-system" && p.spec.nodeName != "cp-0")
        && objects.exists(p, p.metadata.name == "etcd-cp-0" &&
        p.status.containerStatuses[0].restartCount < 1)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
