# Manifests with a password wherever one can stand.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  annotations: {kubernetes.io/change-cause: kubectl set env deploy/api KEY=CANARYcause, example.test/note: CANARYnote}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}, annotations: {vault.example.test/role: CANARYrole}}
    spec:
      initContainers: [{name: migrate, image: example.test/api, command: [sh, -c, "mysql -pCANARYscript < schema.sql"]}]
      containers:
        - name: main
          image: example.test/api
          args: [--dsn, CANARYdsn]
          env: [{name: A, value: CANARYa}, {name: URL, value: "postgres://app:CANARYurl@db/app"}]
          lifecycle: {preStop: {exec: {command: [logout, CANARYhook]}}}
          readinessProbe: {httpGet: {port: 80, path: /ready/CANARYpath, httpHeaders: [{name: X-Auth, value: CANARYheader}]}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: api}
data: {app.conf: "listen 80\nupstream CANARYconfigline\n"}
binaryData: {key: Q0FOQVJZYmluYXJ5}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: share}
provisioner: example.test/share
parameters: {login: CANARYparameter}
mountOptions: [pass=CANARYmount]
