apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: static-pods}
description: Three members are static pods, and each is restarted.
duration: 45m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: db, namespace: data, members: 3, staticOn: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: change}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        config: {app.conf: workers=2}
        interrupt: {type: RestartStaticPods, staticPods: [db]}
expect:
  - atEnd:
      kind: NodeRollout
      name: change
      cel: >
        object.status.phase == "Complete" && object.status.updatedNodes == 3 &&
        object.status.revision == 1 && object.spec.drain.force
  - atEnd:
      kind: Node
      cel: objects.all(n, !n.spec.?unschedulable.orValue(false))
  - atEnd:
      kind: Pod
      namespace: quorate-system
      cel: size(objects) == 0
