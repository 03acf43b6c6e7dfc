apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: prestop-sleep}
description: The kubelet sleeps 120 s before it stops this pod.
duration: 3m
cluster:
  nodes:
  - name: w
    count: 1
    labels: {role: w}
  objects:
  - apiVersion: v1
    kind: Pod
    metadata:
      name: p
      namespace: default
      labels: {app: p}
    spec:
      containers:
      - name: c
        image: x:1
        lifecycle:
          preStop:
            sleep: {seconds: 120}
      terminationGracePeriodSeconds: 300
steps:
- at: 0s
  delete: {kind: Pod, name: p}
- at: 119s
  patch: {kind: Pod, name: p, merge: {metadata: {labels: {late: seen}}}}
expect:
- eventually: {kind: Pod, name: p, cel: object.metadata.labels.late == 'seen' && object.status.phase == 'Running'}
- atEnd: {kind: Pod, cel: objects.size() == 0, namespace: default}
