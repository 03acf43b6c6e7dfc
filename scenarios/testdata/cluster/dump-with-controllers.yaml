apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: dump-with-controllers}
description: >
  In a dump, a ReplicationController that is rebuilt from its pod replaces that pod once, a CronJob starts nothing,
  and the Secret of a token stays though the dump lacks its account.
duration: 10m
cluster:
  nodes: [{name: worker, count: 1}]
  objects:
    - apiVersion: v1
      kind: Pod
      metadata:
        name: legacy-abcde
        namespace: default
        uid: pod-1
        labels: {app: legacy}
        ownerReferences: [{apiVersion: v1, kind: ReplicationController, name: legacy, uid: rc-1, controller: true}]
      spec:
        nodeName: worker-0
        containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: batch/v1
      kind: CronJob
      metadata: {name: tidy, namespace: default, uid: cron-1}
      spec:
        schedule: "* * * * *"
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                containers: [{name: main, image: example.test/app:v1}]
    - apiVersion: v1
      kind: Secret
      type: kubernetes.io/service-account-token
      metadata: {name: robot, namespace: default, uid: secret-1, annotations: {kubernetes.io/service-account.name: robot}}
steps:
  - at: 5s
    delete: {kind: Pod, namespace: default, name: legacy-abcde}
expect:
  - atEnd: {kind: Pod, namespace: default, cel: 'size(objects) == 1 && objects[0].metadata.name != "legacy-abcde"'}
  - atEnd: {kind: ReplicationController, name: legacy, cel: object.status.readyReplicas == 1}
  - never: {kind: Job, cel: size(objects) > 0}
  - always: {kind: Secret, namespace: default, cel: size(objects) == 1}
