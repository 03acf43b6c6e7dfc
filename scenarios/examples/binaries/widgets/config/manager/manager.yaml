apiVersion: v1
kind: Namespace
metadata: {name: widgets-system}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {greeting: hello}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller-manager}
spec:
  replicas: 1
  selector:
    matchLabels: {control-plane: controller-manager}
  template:
    metadata:
      labels: {control-plane: controller-manager}
    spec:
      serviceAccountName: widgets
      terminationGracePeriodSeconds: 10
      securityContext: {runAsNonRoot: true}
      containers:
        - name: manager
          image: example.com/widgets:v1
          command: [/manager]
          args: [--leader-elect, --webhook-cert-path=/tmp/k8s-webhook-server/serving-certs]
          ports: [{name: webhook-server, containerPort: 9443}]
          securityContext: {readOnlyRootFilesystem: true}
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
            initialDelaySeconds: 15
            periodSeconds: 20
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
            initialDelaySeconds: 5
            periodSeconds: 10
          volumeMounts:
            - {name: settings, mountPath: /etc/widgets, readOnly: true}
            - {name: certs, mountPath: /tmp/k8s-webhook-server/serving-certs, readOnly: true}
      volumes:
        - {name: settings, configMap: {name: settings}}
        - {name: certs, secret: {secretName: webhook-server-cert}}
