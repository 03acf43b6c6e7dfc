apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: graceful-shutdown
description: >
  Kubelets stop their pods before each reboot, so a node reads NotReady and its pods fail while it is
  still up. Someone shuts a peer down as the rollout begins. Nothing is cordoned until that peer is back,
  and pods that fail because of the rollout's own reboots do not count as failures.
duration: 30m
timing: {shutdownGracePeriod: 30s}
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: zk, namespace: data, members: 3, statefulSetOn: {role: worker}}
    - {name: etcd, namespace: etcd, members: 3, staticOn: {role: worker}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: logs, namespace: apps}
      spec:
        selector: {matchLabels: {app: logs}}
        template:
          metadata: {labels: {app: logs}}
          spec:
            containers:
              - name: main
                image: example.test/logs:v1
                lifecycle: {preStop: {sleep: {seconds: 10}}}
steps:
  - at: 0s
    rebootNode: {node: worker-2, graceful: true, down: 3m}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
expect:
  - always:
      kind: Pod
      namespace: data
      cel: size(objects.filter(p, p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 2
  - eventually:
      kind: Pod
      namespace: apps
      cel: objects.exists(p, p.spec.?nodeName.orValue("") == "worker-0" && p.status.?reason.orValue("") == "Terminated")
  - never:
      kind: NodeRollout
      name: kernel
      cel: object.status.?failedNodes.orValue(0) > 0
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: no-precondition, invariant: QuorumSafety}
