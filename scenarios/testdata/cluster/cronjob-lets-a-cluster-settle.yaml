apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: cronjob-lets-a-cluster-settle}
description: >
  A CronJob that ticks each minute does not put time zero off, though its pods come and go behind a Service and a budget.
duration: 5m
cluster:
  nodes: [{name: worker, count: 1}]
  objects:
    - apiVersion: batch/v1
      kind: CronJob
      metadata: {name: tidy, namespace: default}
      spec:
        schedule: "* * * * *"
        jobTemplate:
          spec:
            template:
              metadata: {labels: {app: tidy}}
              spec:
                restartPolicy: Never
                containers: [{name: main, image: example.test/app:v1}]
    - {apiVersion: v1, kind: Service, metadata: {name: tidy, namespace: default}, spec: {selector: {app: tidy}, ports: [{port: 80}]}}
    - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: tidy, namespace: default}, spec: {selector: {matchLabels: {app: tidy}}, minAvailable: 1}}
expect:
  - atEnd:
      kind: CronJob
      name: tidy
      cel: >
        timestamp(object.status.lastScheduleTime) - timestamp(object.metadata.creationTimestamp) < duration("20m")
