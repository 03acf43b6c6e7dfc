apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: restart-during-reboot
description: >
  A new etcd manifest is rolled out just after another tool has begun to reboot cp-2,
  and the operator sees nodes late. Restarting any member now would leave one of three.
duration: 7m
# A member that has a new manifest must first fetch its image.
timing: {podStart: 15s}
cluster:
  nodes:
    - {name: cp, count: 3, labels: {role: etcd}}
    - {name: app}
  files: [../manifests/static.yaml]
  quorums:
    - {name: etcd, namespace: etcd, members: 3, selector: {app: etcd}}
steps:
  - at: 0s
    informerLag: {kind: Node, delay: 20s, for: 1m}
  - at: 2s
    rebootNode: {node: cp-2, announce: 10s, down: 90s}
  - at: 5s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: etcd}
      spec:
        nodeSelector: {matchLabels: {role: etcd}}
        installer: {image: example.test/installer:v1}
        config: {etcd.yaml: "revision: 2"}
        interrupt: {type: RestartStaticPods, staticPods: [etcd]}
expect:
  - atEnd:
      kind: NodeRollout
      name: etcd
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 3
catches:
  - {controller: no-precondition, invariant: ClientsServed}
