apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: success-policy-removed
description: The defaulted successPolicy is removed from a running JobSet. Each reconcile panics once its Job has finished.
duration: 2m
timing: {podRun: 20s}
steps:
  - at: 0s
    apply:
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      metadata: {name: demo, namespace: batch}
      spec:
        replicatedJobs:
          - name: workers
            template: {spec: {template: {spec: {containers: [{name: work, image: example.test/work:v1}], restartPolicy: Never}}}}
  - at: 5s
    patch: {kind: JobSet, namespace: batch, name: demo, merge: {spec: {successPolicy: null}}}
