apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate-operator
  labels:
    app.kubernetes.io/name: quorate-operator
spec:
  # The second takes over while the first one's node reboots.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: quorate-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: quorate-operator
    spec:
      serviceAccountName: quorate-operator
      # Its own drains fill the other nodes, and it must still find room.
      priorityClassName: system-cluster-critical
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        # It must be able to run on a node that it has cordoned, or nobody would lift the cordon.
        - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
        - {key: quorate.dev/draining, operator: Exists, effect: NoSchedule}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: quorate-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        # The agent runs this container's image, with this pod's imagePullSecrets.
        - name: quorate-operator
          image: localhost/quorate/operator:dev
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: POD_NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            timeoutSeconds: 5
          resources:
            # Memory grows with the number of pods in the cluster, so a limit is left to an overlay.
            requests: {cpu: 20m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
