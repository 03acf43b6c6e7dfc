apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: reboot}
description: Three members' nodes are rebooted. The last has a pod that only the stored drain.force lets go.
duration: 45m
cluster:
  nodes:
    - {name: worker, count: 3, labels: {role: worker}}
  quorums:
    - {name: db, namespace: data, members: 3, statefulSetOn: {role: worker}}
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: bare, namespace: data}
      spec:
        nodeName: worker-2
        containers: [{name: main, image: example.test/bare:v1}]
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
        interrupt: {type: Reboot}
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
