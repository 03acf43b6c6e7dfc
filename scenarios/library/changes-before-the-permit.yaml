apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: changes-before-the-permit
description: >
  Pods are slow to start, and on each node something changes before the permit: the cordon is lifted, a
  pod arrives, the record is lost, the ConfigMap is edited, and a pod arrives as the interrupt is deleted.
  Each time, the operator cancels its pod, and creates another when it is safe.
duration: 30m
timing: {podStart: 20s, reboot: 10s, podRun: 2s}
cluster:
  nodes:
    - {name: worker, count: 5, labels: {role: worker}}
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
        config: {sysctl.conf: vm.swappiness=1}
        drain: {force: true}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Pending")
    after: 2s
    patch:
      kind: Node
      name: worker-0
      merge: {spec: {unschedulable: false}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-1" && p.status.phase == "Pending")
    after: 2s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: debug, namespace: default}
      spec:
        nodeName: worker-1
        containers: [{name: main, image: example.test/app:v1}]
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-2" && p.status.phase == "Pending")
    after: 2s
    patch:
      kind: Node
      name: worker-2
      merge: {metadata: {annotations: {state.quorate.dev/kernel: null}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-3" && p.status.phase == "Pending")
    after: 2s
    patch:
      kind: ConfigMap
      namespace: quorate-system
      name: kernel-config
      merge: {data: {sysctl.conf: vm.swappiness=60}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-4" && p.status.phase == "Pending")
    after: 2s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: shell, namespace: default}
      spec:
        nodeName: worker-4
        containers: [{name: main, image: example.test/app:v1}]
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-4" && p.status.phase == "Pending")
    after: 3s
    delete:
      kind: Pod
      namespace: quorate-system
      selector: {quorate.dev/stage: interrupt}
expect:
  - atEnd:
      kind: Pod
      namespace: default
      cel: size(objects) == 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 5
