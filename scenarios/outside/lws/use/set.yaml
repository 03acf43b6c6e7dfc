apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: set}
description: A LeaderWorkerSet is made, gains a group, and gets a new image.
duration: 6m
steps:
  - at: 0s
    apply:
      apiVersion: leaderworkerset.x-k8s.io/v1
      kind: LeaderWorkerSet
      metadata: {name: demo, namespace: serving}
      spec:
        replicas: 1
        leaderWorkerTemplate:
          size: 2
          workerTemplate: {spec: {containers: [{name: server, image: "example.test/server:v1"}]}}
  - at: 2m
    patch: {kind: LeaderWorkerSet, namespace: serving, name: demo, merge: {spec: {replicas: 2}}}
  - at: 4m
    patch:
      kind: LeaderWorkerSet
      namespace: serving
      name: demo
      merge: {spec: {leaderWorkerTemplate: {workerTemplate: {spec: {containers: [{name: server, image: "example.test/server:v2"}]}}}}}
