apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: queue}
description: A queue has room for one Job. An urgent one goes before the first, and is then cancelled.
duration: 10m
timing: {podRun: 2m}
cluster:
  objects:
    - {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: plain}}
    - {apiVersion: kueue.x-k8s.io/v1beta2, kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 100}
steps:
  - at: 0s
    apply:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: ClusterQueue
      metadata: {name: shared}
      spec:
        namespaceSelector: {}
        preemption: {withinClusterQueue: LowerPriority}
        resourceGroups:
          - coveredResources: [cpu]
            flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 1}]}]
  - at: 0s
    apply: {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team, namespace: batch}, spec: {clusterQueue: shared}}
  - at: 1m
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: routine, namespace: batch, labels: {kueue.x-k8s.io/queue-name: team}}
      spec: &job
        template:
          spec:
            restartPolicy: Never
            containers: [{name: work, image: "example.test/work:v1", resources: {requests: {cpu: "1"}}}]
  - at: 2m
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: pressing, namespace: batch, labels: {kueue.x-k8s.io/queue-name: team, kueue.x-k8s.io/priority-class: urgent}}
      spec: *job
  - at: 3m
    delete: {kind: Job, namespace: batch, name: pressing}
