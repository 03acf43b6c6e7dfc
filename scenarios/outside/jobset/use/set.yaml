apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: set}
description: A JobSet of a driver and two workers is made, suspended and resumed, runs to its end, and is run again.
duration: 10m
timing: {podRun: 2m}
steps:
  - at: 0s
    apply: &set
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      metadata: {name: demo, namespace: batch}
      spec:
        coordinator: {replicatedJob: driver}
        failurePolicy: {maxRestarts: 3}
        replicatedJobs:
          - name: driver
            replicas: 1
            template: &job
              spec:
                parallelism: 1
                completions: 1
                backoffLimit: 0
                template: {spec: {restartPolicy: Never, containers: [{name: work, image: "example.test/work:v1"}]}}
          - {name: workers, replicas: 2, template: *job}
  - at: 1m
    patch: {kind: JobSet, namespace: batch, name: demo, merge: {spec: {suspend: true}}}
  - at: 2m
    patch: {kind: JobSet, namespace: batch, name: demo, merge: {spec: {suspend: false}}}
  - at: 6m
    delete: {kind: JobSet, namespace: batch, name: demo}
  - at: 6m1s
    apply: *set
