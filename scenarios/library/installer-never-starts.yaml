apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: installer-never-starts
description: >
  The first installer cannot be pulled, and would block updates to the ConfigMap for an hour. A corrected
  spec removes that pod, and converges at once.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    failPods: {image: example.test/installer:v1, mode: NeverStart}
  - at: 1s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        config: {app.conf: workers=2}
  - at: 5m
    patch:
      kind: NodeRollout
      name: tuning
      merge: {spec: {installer: {image: example.test/installer:v2}, config: {app.conf: workers=8}}}
expect:
  - eventually:
      kind: NodeRollout
      name: tuning
      cel: >
        object.status.phase == "Blocked" &&
        object.status.conditions.exists(c, c.reason == "PodNotStarted")
    within: 3m
  - eventually:
      kind: ConfigMap
      namespace: quorate-system
      name: tuning-config
      cel: object.data["app.conf"] == "workers=8"
    within: 5m40s
  - atEnd:
      kind: NodeRollout
      name: tuning
      cel: >
        object.status.phase == "Complete" &&
        object.status.updatedNodes == 2 &&
        object.status.revision == 2
