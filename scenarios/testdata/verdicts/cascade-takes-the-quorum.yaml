apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: cascade-takes-the-quorum}
description: >
  An old revision owns the members' StatefulSet. Core prunes the revision, and the garbage collector
  takes all three members. The test supplies the fault `adopt`, since an owner's UID depends on the seed.
controller: core
duration: 15m
cluster:
  nodes: [{name: edge, count: 3, labels: {role: edge}}]
  quorums: [{name: raft, namespace: default, members: 3, statefulSetOn: {role: edge}}]
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: sysctl}
      spec: {nodeSelector: {}, installer: {image: example.test/sysctl:v1}, revisionHistoryLimit: 0}
  - at: 2m
    custom: {name: adopt, args: {revision: sysctl-1, statefulSet: raft}, for: 1s}
  - at: 4m
    patch: {kind: NodeRollout, name: sysctl, merge: {spec: {installer: {image: example.test/sysctl:v2}}}}
expect:
  - atEnd: {kind: Pod, namespace: default, cel: size(objects) == 0}
