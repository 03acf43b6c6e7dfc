apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: pod-before-its-class}
description: A folder's files come in no useful order, so a pod may be listed before the class that it names.
duration: 1m
cluster:
  nodes: [{name: worker}]
  objects:
    - apiVersion: v1
      kind: Pod
      metadata: {name: early}
      spec: {priorityClassName: high, containers: [{name: main, image: example.test/main}]}
    - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
expect:
  - atEnd: {kind: Pod, name: early, cel: object.spec.priority == 1000}
