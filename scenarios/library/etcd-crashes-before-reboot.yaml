apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: etcd-crashes-before-reboot
description: >
  A member crashes and comes back while its node is slow to shut down, and after the reboot its kubelet
  reports it 20 s late. The new container in its status dates from the crash and not from the reboot, so
  the next node waits.
duration: 15m
timing: {reboot: 5s, podRun: 1s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    badReboot: {node: cp-0, mode: Late, delay: 30s, for: 2m}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Succeeded")
    after: 5s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-0, mode: Exit, for: 500ms}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Succeeded")
    after: 15s
    failPods: {namespace: kube-system, selector: {app: etcd}, node: cp-0, mode: LateStatus, delay: 20s, for: 1m}
expect:
  - never:
      kind: Pod
      cel: >
        objects.exists(p, p.metadata.namespace == "quorate-system" && p.spec.nodeName != "cp-0")
        && objects.exists(p, p.metadata.name == "etcd-cp-0" &&
        p.status.containerStatuses[0].restartCount < 2)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
