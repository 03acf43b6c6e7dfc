apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: rwo-two-nodes}
description: Kubernetes never runs two pods on two nodes with this claim.
duration: 20m
cluster:
  nodes:
  - name: w
    count: 2
    labels: {role: w}
  objects:
  - apiVersion: storage.k8s.io/v1
    kind: StorageClass
    metadata: {name: s}
    provisioner: ebs.csi.aws.com
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: default}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: s
      resources:
        requests: {storage: 1Gi}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: db, namespace: default}
    spec:
      selector:
        matchLabels: {app: db}
      template:
        metadata:
          labels: {app: db}
        spec:
          containers:
          - {name: c, image: 'x:1'}
          volumes:
          - name: d
            persistentVolumeClaim: {claimName: data}
          affinity:
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {app: db}
      replicas: 1
steps:
- at: 10s
  patch:
    kind: Deployment
    name: db
    merge:
      spec:
        template:
          metadata:
            annotations: {v: '2'}
expect:
- atEnd: {kind: Pod, cel: 'objects.exists(p, p.status.phase == ''Pending'' && has(p.spec.nodeName))', namespace: default}
- never: {kind: Pod, cel: 'objects.filter(p, p.status.phase == ''Running'').size() > 1', namespace: default}
