apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: static-pod-broken-by-first-try
description: >
  An installer breaks the API server and fails. After a pause of five minutes it is run again and
  succeeds. The API server was ready before the first try, so the node is not finished without it.
duration: 25m
cluster:
  nodes:
    - {name: cp, count: 1, labels: {role: cp}}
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
    - apiVersion: v1
      kind: Pod
      metadata:
        name: scheduler-cp-0
        namespace: kube-system
        labels: {app: scheduler}
        annotations: {kubernetes.io/config.mirror: static}
      spec:
        nodeName: cp-0
        containers: [{name: main, image: example.test/app:v1}]
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: os}
      spec:
        nodeSelector: {matchLabels: {role: cp}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [apiserver]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 2s
    failPods: {namespace: kube-system, selector: {app: apiserver}, mode: NotReady, for: 15m}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Running")
    after: 3s
    failPods: {selector: {quorate.dev/stage: install}, mode: Exit, for: 2s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Failed")
    after: 1s
    patch:
      kind: NodeRollout
      name: os
      merge: {spec: {paused: true}}
  - at: 5m
    patch:
      kind: NodeRollout
      name: os
      merge: {spec: {paused: false}}
expect:
  - eventually:
      kind: NodeRollout
      name: os
      cel: object.status.waiting.exists(w, w.reason == "StaticPodNotReady")
  - atEnd:
      kind: NodeRollout
      name: os
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
