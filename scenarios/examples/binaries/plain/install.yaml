apiVersion: apps/v1
kind: Deployment
metadata: {name: surveyor}
spec:
  replicas: 2
  selector:
    matchLabels: {app: surveyor}
  template:
    metadata:
      labels: {app: surveyor}
    spec:
      serviceAccountName: surveyor
      containers:
        - name: surveyor
          image: example.com/surveyor:v1
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: surveyor}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: surveyor}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: surveyor}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: surveyor}
subjects: [{kind: ServiceAccount, name: surveyor, namespace: surveyor}]
