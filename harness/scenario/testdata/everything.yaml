# Every field of the format, once.
apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: everything, labels: {team: storage}, annotations: {note: "yes"}}
description: >
  Größe, 日本語 and 🚀
  survive.
controller: core
seed: 7
duration: 1h30m
timing: {podStart: 1s, podRun: 20s, podStop: 0s, reboot: 2m, shutdownGracePeriod: 30s}
cluster:
  nodes:
    - name: worker
      count: 3
      labels: &workers {role: worker}
      taints: [{key: dedicated, value: db, effect: NoSchedule}]
    - {name: cp, labels: {<<: *workers, role: etcd, version: "1.10"}}
  quorums:
    - {name: zk, namespace: data, members: 3, maxUnavailable: 0, statefulSetOn: *workers}
    - {name: etcd, namespace: etcd, members: 1, staticOn: {role: etcd}}
    - {name: web, namespace: web, members: 2, selector: {matchLabels: {app: web}}}
  objects:
    - apiVersion: v1
      kind: ConfigMap
      metadata: {name: settings, namespace: data}
      data:
        lines: |
          one
          two
        answer: "no"
  controllerOn: cp-0
steps:
  - at: 0s
    apply: {apiVersion: v1, kind: Namespace, metadata: {name: extra}}
  - when: {kind: Node, name: worker-0, cel: "object.spec.?unschedulable.orValue(false)"}
    after: 500ms
    patch: {kind: ConfigMap, namespace: data, name: settings, merge: {data: {answer: null}}}
  - afterWrite: 3
    crashController: {afterWrites: 1, down: 2s, staleBy: 30s}
  - {at: 1s, delete: {kind: Pod, namespace: data, propagationPolicy: Orphan, selector: {matchExpressions: [{key: app, operator: In, values: [zk]}]}}}
  - {at: 2s, rebootNode: {node: worker-1, announce: 10s, down: 90s, graceful: true}}
  - {at: 3s, cordon: {node: worker-2, for: 1m}}
  - {at: 4s, pdbStall: {namespace: data, name: zk, for: 2m}}
  - {at: 5s, failPods: {namespace: data, selector: {}, image: "zk:1", node: worker-0, mode: Exit, exitCode: 127, for: 1m}}
  - {at: 6s, informerLag: {kind: Pod, delay: 15s, for: 1m}}
  - {at: 7s, watchBreak: {}}
  - {at: 8s, apiFault: {verb: patch, kind: Deployment.apps, subresource: status, error: LostReply, delay: 1s, skip: 2, count: 1, for: 1m}}
  - {at: 9s, custom: {name: fillDisk, args: {node: worker-0}, for: 1m}}
  - {at: 10s, badReboot: {node: worker-0, selector: {matchLabels: {role: worker}}, mode: DiesLater, delay: 2m, for: 1h}}
  - {at: 11s, drain: {node: worker-1, for: 5m}}
  - at: 12s
    autoscaler: {node: worker-2, notReadyFor: 5m, cordonedFor: 1m, selector: {}, like: Karpenter, notice: 10s, replaceAfter: 1m, for: 1h}
  - {at: 13s, clockSkew: {node: worker-2-r1, behind: 2m, for: 5m}}
  - {at: 14s, notReady: {node: worker-0, for: 1m}}
  - {at: 15s, killLeader: {}}
  - {at: 16s, pauseController: {for: 40s, before: {verb: create, kind: Pod, subresource: eviction, skip: 1}}}
  - {at: 17s, isolateController: {for: 40s, standby: true, afterCall: {verb: get}}}
  - {at: 18s, upgradeController: {image: "example.com/widgets:v2"}}
expect:
  - always: {kind: Node, cel: size(objects) == 4}
  - never: {kind: Pod, namespace: data, cel: size(objects) == 0}
  - eventually: {kind: Namespace, name: extra, cel: "true"}
    within: 1m
  - atEnd: {kind: ConfigMap, namespace: data, name: settings, cel: "!has(object.data.answer)"}
catches:
  - {controller: no-precondition, invariant: QuorumSafety}
sweep:
  sameEndState: true
  ownSteps: 2
  ignore:
    - {kind: ConfigMap, namespace: data, name: "set*", fields: [data.lines]}
