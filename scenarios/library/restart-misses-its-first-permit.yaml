apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: restart-misses-its-first-permit
description: >
  The API server fails the write of the first permit to restart a service. The same pod gets
  another, and does its work.
duration: 8m
cluster:
  nodes:
    - {name: worker, count: 1, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: runtime}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: RestartServices, services: [containerd]}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Pending")
    apiFault: {verb: patch, kind: Pod, error: ServerError, count: 1}
expect:
  - never:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.status.phase == "Failed")
  - atEnd:
      kind: NodeRollout
      name: runtime
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 1
