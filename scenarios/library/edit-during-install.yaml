apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: edit-during-install
description: >
  The config is edited while an installer runs. The write to the ConfigMap is deferred, and the work on
  that node must go on meanwhile, since the write waits for it.
duration: 30m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        config: {app.conf: workers=2}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.status.phase == "Running")
    patch:
      kind: NodeRollout
      name: tuning
      merge: {spec: {config: {app.conf: workers=8}}}
expect:
  - eventually:
      kind: NodeRollout
      name: tuning
      cel: object.status.conditions.exists(c, c.type == "ConfigSynced" && c.status == "False")
  - atEnd:
      kind: NodeRollout
      name: tuning
      cel: >
        object.status.phase == "Complete" &&
        object.status.updatedNodes == 2 &&
        object.status.revision == 2
catches:
  - {controller: early-return-on-deferred, invariant: ConfigConvergence}
