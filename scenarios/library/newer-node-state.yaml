apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: newer-node-state
description: >
  A newer release of the operator cordoned worker-2 and is rebooting it when the operator is downgraded.
  The node is left exactly as it is, and a second rollout restarts no etcd member while it stays cordoned.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    crashController: {down: 6s}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        paused: true
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {kubernetes.io/hostname: worker-0}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
        config: {etcd.yaml: "revision: 2"}
  - at: 2s
    patch:
      kind: Node
      name: worker-2
      merge:
        spec: {unschedulable: true}
        metadata:
          labels: {quorate.dev/held-by: kernel}
          annotations:
            quorate.dev/cordoned-by: kernel
            quorate.dev/work: '{"v":99,"rollout":"kernel","revision":1,"stage":"Interrupting","announced":true}'
            state.quorate.dev/kernel: '{"v":99,"unfinished":true}'
  - at: 3s
    rebootNode: {node: worker-2, down: 3m}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install")
  - atEnd:
      kind: Node
      name: worker-2
      cel: object.metadata.annotations["quorate.dev/work"].contains("99") && object.spec.unschedulable
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.waiting.exists(w, w.node == "worker-2" && w.reason == "NewerState")
catches:
  - {controller: discards-newer-state, invariant: LeftAlone}
