apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: members-of-a-deployment
description: >
  A quorum's members belong to a Deployment, so an evicted one comes back under another name. The
  slot is kept until that replacement is ready, and the quorum's own maxUnavailable allows only
  one away.
duration: 20m
timing: {podStart: 30s}
cluster:
  nodes:
    - {name: worker, count: 5, labels: {role: worker}}
  quorums:
    - {name: cache, namespace: data, members: 5, maxUnavailable: 1, selector: {app: cache}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: cache, namespace: data}
      spec:
        replicas: 5
        selector: {matchLabels: {app: cache}}
        template:
          metadata: {labels: {app: cache}}
          spec:
            containers: [{name: main, image: example.test/app:v1}]
            affinity:
              podAntiAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        maxUnavailable: 2
expect:
  - always:
      kind: Pod
      namespace: data
      cel: >
        size(objects.filter(p, !has(p.metadata.deletionTimestamp) &&
        p.status.?conditions.orValue([]).exists(c, c.type == "Ready" && c.status == "True"))) >= 4
  - atEnd:
      kind: NodeRollout
      name: kernel
      cel: object.status.phase == "Complete" && object.status.updatedNodes == 5
