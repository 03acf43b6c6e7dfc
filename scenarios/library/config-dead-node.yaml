apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: config-dead-node
description: >
  A node dies while its installer runs, and the config is then edited. That installer's pod can neither
  finish nor be removed, but it does not keep the other nodes from getting the new config.
duration: 20m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        config: {a: one}
        maxUnavailable: 2
  - when:
      kind: Pod
      namespace: quorate-system
      cel: >
        objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "install" &&
        p.spec.nodeName == "worker-0" && p.status.phase == "Running")
    rebootNode: {node: worker-0}
  - at: 2m
    patch:
      kind: NodeRollout
      name: kernel
      merge: {spec: {config: {a: two}}}
expect:
  - eventually:
      kind: ConfigMap
      namespace: quorate-system
      name: kernel-config
      cel: object.data.a == "two"
    within: 5m
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.revision == 2 && object.status.updatedNodes == 2
catches:
  - {controller: waits-for-dead-installer, invariant: RolloutCompletes}
