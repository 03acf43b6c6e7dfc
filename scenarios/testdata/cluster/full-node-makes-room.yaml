apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: full-node-makes-room}
description: >
  A pod with a nodeName that does not fit is rejected by the kubelet. The operator's pods are
  critical, so for those the kubelet stops another pod instead.
duration: 10m
cluster:
  nodes: [{name: worker, labels: {role: worker}}]
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: whole, namespace: default}
      spec:
        containers: [{name: main, image: example.test/app:v1, resources: {requests: {cpu: "32"}}}]
steps:
  - at: 0s
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: late, namespace: default}
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1, resources: {requests: {cpu: "1"}}}]
  - at: 10s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: agent}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
expect:
  - atEnd: {kind: Pod, name: late, cel: object.status.phase == "Failed" && object.status.reason == "OutOfcpu"}
  - atEnd: {kind: Pod, name: whole, cel: object.status.phase == "Failed" && object.status.reason == "Preempting"}
  - atEnd: {kind: NodeRollout, name: agent, cel: object.status.phase == "Complete"}
