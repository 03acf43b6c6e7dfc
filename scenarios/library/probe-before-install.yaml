apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: probe-before-install
description: >
  One rollout upgrades packages and another reboots if required. The second rollout's skipIf runs on a
  node only after that node is upgraded.
duration: 4h
cluster:
  nodes:
  - name: worker
    count: 4
    labels: {role: worker}
steps:
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: upgrade}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      windows:
      - {start: '02:00', end: '02:40'}
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: reboot}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
      dependsOn: [{name: upgrade, scope: SameNode}]
      skipIf: {image: 'example.test/probe:v1'}
      windows:
      - {start: '02:00', end: '02:40'}
expect:
- never: {kind: Node, cel: 'objects.exists(n, "revision.quorate.dev/reboot" in n.metadata.labels && !("revision.quorate.dev/upgrade" in n.metadata.labels))'}
- atEnd: {kind: NodeRollout, name: reboot, cel: object.status.phase == "Complete" && object.status.updatedNodes == 4}
catches:
- {controller: ignores-dependencies, invariant: DependenciesFirst}
