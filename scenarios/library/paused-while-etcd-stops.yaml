apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: paused-while-etcd-stops
description: >
  An installer has replaced the manifest of etcd, and the rollout is paused before the services
  are restarted too. etcd is slow to stop and still reads Ready, so a second rollout has to wait
  for it.
duration: 20m
timing: {podStop: 60s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
  quorums:
    - {name: etcd, namespace: kube-system, members: 3, staticOn: {role: etcd}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        config: {app.conf: workers=2, etcd.yaml: "revision: 1"}
        configInterrupts:
          app.conf: {type: RestartServices, services: [app]}
          etcd.yaml: {type: RestartStaticPods, staticPods: [etcd]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "cp-0" && p.status.phase == "Pending")
    patch:
      kind: NodeRollout
      name: tuning
      merge: {spec: {paused: true}}
  - at: 10s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
expect:
  - never:
      kind: Pod
      cel: >
        objects.exists(p, p.metadata.namespace == "quorate-system" &&
        p.metadata.labels["quorate.dev/rollout"] == "kernel") && objects.exists(p,
        p.metadata.name == "etcd-cp-0" && p.status.containerStatuses[0].restartCount < 1)
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
