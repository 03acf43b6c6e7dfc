apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: installer-deleted-before-restart
description: >
  While the operator is down, a rollout is paused, and its installer is deleted before it has restarted
  etcd or the API server. The operator cannot tell whether they were restarted. After three minutes it
  trusts their readiness again, and a second rollout goes ahead.
duration: 30m
timing: {podRun: 30s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: apiserver-cp-0
        namespace: kube-system
        labels: {app: apiserver}
        annotations: {kubernetes.io/config.mirror: static}
      spec:
        nodeName: cp-0
        containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd, apiserver]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 2s
    patch:
      kind: NodeRollout
      name: etcd
      merge: {spec: {paused: true}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 2s
    crashController: {down: 20s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 3s
    delete:
      kind: Pod
      namespace: quorate-system
      selector: {quorate.dev/stage: install}
  - at: 1m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - eventually:
      kind: NodeRollout
      name: etcd
      cel: object.status.waiting.exists(w, w.reason == "MembersNotReady")
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
