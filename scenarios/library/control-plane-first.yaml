apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: control-plane-first
description: >
  Workers get a new kubelet only once every node of the control plane has.
duration: 1h
cluster:
  nodes:
  - name: master
    count: 3
    labels: {role: cp}
  - name: agent
    count: 3
    labels: {role: worker}
steps:
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: a-control-plane}
    spec:
      nodeSelector:
        matchLabels: {role: cp}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
- at: 0s
  apply:
    apiVersion: quorate.dev/v1alpha1
    kind: NodeRollout
    metadata: {name: b-workers}
    spec:
      nodeSelector:
        matchLabels: {role: worker}
      installer: {image: 'example.test/installer:v1'}
      interrupt: {type: Reboot}
      dependsOn: [{name: a-control-plane}]
expect:
- never: {kind: Node, cel: 'objects.exists(n, "revision.quorate.dev/b-workers" in n.metadata.labels) && objects.exists(n, n.metadata.labels.role
      == "cp" && !("revision.quorate.dev/a-control-plane" in n.metadata.labels))'}
- atEnd: {kind: NodeRollout, name: b-workers, cel: object.status.phase == "Complete" && object.status.updatedNodes == 3}
catches:
- {controller: ignores-dependencies, invariant: DependenciesFirst}
- {controller: depends-node-by-node, invariant: DependenciesFirst}
