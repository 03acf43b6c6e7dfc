apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: subgroup-without-size}
description: The validating webhook panics on a subGroupPolicy that has no size.
duration: 1m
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
  - at: 10s
    optional: true
    patch: {kind: LeaderWorkerSet, namespace: serving, name: demo, merge: {spec: {leaderWorkerTemplate: {subGroupPolicy: {subGroupPolicyType: LeaderWorker}}}}}
