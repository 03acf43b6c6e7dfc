# Three members in a StatefulSet on the nodes with role=etcd, each with a claim, and a client on the node app-0.
apiVersion: v1
kind: Service
metadata: {name: etcd, namespace: etcd}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: etcd}
  ports: [{name: client, port: 2379}, {name: peer, port: 2380}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: etcd, namespace: etcd}
spec:
  replicas: 3
  serviceName: etcd
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: etcd}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  template:
    metadata: {labels: {app: etcd}}
    spec:
      nodeSelector: {role: etcd}
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {labelSelector: {matchLabels: {app: etcd}}, topologyKey: kubernetes.io/hostname}
      containers:
        - name: etcd
          image: example.test/etcd:v3.6.17
          env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
          args:
            - --name=$(POD)
            - --data-dir=/var/lib/etcd
            - --initial-cluster=etcd-0=http://etcd-0.etcd:2380,etcd-1=http://etcd-1.etcd:2380,etcd-2=http://etcd-2.etcd:2380
            - --initial-advertise-peer-urls=http://$(POD).etcd:2380
            - --listen-peer-urls=http://0.0.0.0:2380
            - --advertise-client-urls=http://$(POD).etcd:2379
            - --listen-client-urls=http://0.0.0.0:2379
            - --listen-metrics-urls=http://0.0.0.0:2381
          readinessProbe: {httpGet: {port: 2381, path: /readyz}, periodSeconds: 5, failureThreshold: 2}
          volumeMounts: [{name: data, mountPath: /var/lib/etcd}]
---
apiVersion: v1
kind: Pod
metadata: {name: client, namespace: etcd}
spec:
  nodeName: app-0
  containers:
    - {name: client, image: "example.test/etcd-client:v1", args: ["etcd-0.etcd:2379", "etcd-1.etcd:2379", "etcd-2.etcd:2379"]}
