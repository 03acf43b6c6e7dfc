# Three members as static pods on the nodes cp-0 to cp-2, much as kubeadm lays them out, and a client on the node app-0.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata:
      <<: &metadata
        namespace: etcd
        labels: {app: etcd}
        annotations: {kubernetes.io/config.mirror: etcd}
      name: etcd-cp-0
    spec:
      <<: &spec
        hostNetwork: true
        tolerations: [{operator: Exists, effect: NoExecute}]
        volumes: [{name: data, hostPath: {path: /var/lib/etcd, type: DirectoryOrCreate}}]
        containers:
          - name: etcd
            image: example.test/etcd:v3.6.17
            env:
              - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
              - {name: IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
            args:
              - --name=$(NODE)
              - --data-dir=/var/lib/etcd
              - --initial-cluster=cp-0=http://172.16.0.1:2380,cp-1=http://172.16.0.2:2380,cp-2=http://172.16.0.3:2380
              - --initial-advertise-peer-urls=http://$(IP):2380
              - --listen-peer-urls=http://$(IP):2380
              - --advertise-client-urls=http://$(IP):2379
              - --listen-client-urls=http://$(IP):2379
              - --listen-metrics-urls=http://127.0.0.1:2381
            readinessProbe: {httpGet: {host: 127.0.0.1, port: 2381, path: /readyz}, periodSeconds: 5, failureThreshold: 2}
            volumeMounts: [{name: data, mountPath: /var/lib/etcd}]
      nodeName: cp-0
  - {apiVersion: v1, kind: Pod, metadata: {<<: *metadata, name: etcd-cp-1}, spec: {<<: *spec, nodeName: cp-1}}
  - {apiVersion: v1, kind: Pod, metadata: {<<: *metadata, name: etcd-cp-2}, spec: {<<: *spec, nodeName: cp-2}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: client, namespace: etcd}
    spec:
      nodeName: app-0
      containers:
        - {name: client, image: "example.test/etcd-client:v1", args: ["172.16.0.1:2379", "172.16.0.2:2379", "172.16.0.3:2379"]}
