apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: neighbours
description: >
  A ledger is made beside a CronJob, a Service, a token and an autoscaler. What Kubernetes makes for
  those depends on the seed and the time of day. Nothing is asserted.
duration: 2m
cluster:
  nodes:
    - {name: worker, count: 2}
  objects:
    - apiVersion: batch/v1
      kind: CronJob
      metadata: {name: audit, namespace: shop}
      spec:
        schedule: "* * * * *"
        jobTemplate:
          spec:
            template:
              metadata: {labels: {app: front}}
              spec:
                restartPolicy: Never
                containers: [{name: main, image: example.test/audit:v1}]
    - apiVersion: v1
      kind: ReplicationController
      metadata: {name: front, namespace: shop}
      spec:
        template:
          metadata: {labels: {app: front, tier: web}}
          spec:
            containers: [{name: main, image: example.test/front:v1}]
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: front, namespace: shop}
      spec: {scaleTargetRef: {apiVersion: v1, kind: ReplicationController, name: front}, minReplicas: 2, maxReplicas: 3}
    - {apiVersion: v1, kind: Service, metadata: {name: front, namespace: shop}, spec: {selector: {app: front}, ports: [{port: 80}]}}
    - apiVersion: v1
      kind: Secret
      type: kubernetes.io/service-account-token
      metadata: {name: token, namespace: shop, annotations: {kubernetes.io/service-account.name: default}}
steps:
  - at: 0s
    apply:
      apiVersion: example.quorate.dev/v1
      kind: Ledger
      metadata: {name: books, namespace: shop}
      spec: {replicas: 1, config: currency=EUR}
