apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: dependency-missing-or-circular
description: >
  A rollout depends on one that does not exist, and then on one that depends on it. Status reports each
  problem, and both rollouts finish once the cycle is broken.
duration: 15m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        dependsOn: [{name: firmware}]
  - at: 2m
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: firmware}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        dependsOn: [{name: kernel}]
  - at: 4m
    patch: {kind: NodeRollout, name: firmware, merge: {spec: {dependsOn: null}}}
expect:
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Blocked" && object.status.conditions.exists(c, c.reason == "DependencyNotFound")
    within: 10s
  - eventually:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Blocked" && object.status.conditions.exists(c, c.reason == "DependencyCycle")
    within: 2m10s
  - eventually:
      kind: NodeRollout
      name: firmware
      cel: object.status.phase == "Blocked" && object.status.conditions.exists(c, c.reason == "DependencyCycle")
    within: 2m10s
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 2
