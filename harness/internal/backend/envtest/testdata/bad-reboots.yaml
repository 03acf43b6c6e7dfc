apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: bad-reboots
description: One node reboots late and has a wrong clock, the other reboots slowly, and the first pod is forbidden.
duration: 10m
timing: {podStart: 1s, podRun: 1s, podStop: 1s, reboot: 3s}
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    badReboot: {node: worker-0, mode: Late, delay: 3s, for: 45s}
  - at: 0s
    badReboot: {node: worker-1, mode: Slow, delay: 3s, for: 45s}
  - at: 0s
    clockSkew: {node: worker-0, behind: 1h, for: 45s}
  - at: 0s
    apiFault: {verb: create, kind: Pod, error: Forbidden, count: 1}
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
  - eventually:
      kind: Pod
      cel: objects.exists(p, timestamp(p.metadata.creationTimestamp) - timestamp(p.status.startTime) > duration("59m"))
  - atEnd: {kind: NodeRollout, name: kernel, cel: object.status.phase == "Complete"}
