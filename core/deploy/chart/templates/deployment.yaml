apiVersion: apps/v1
kind: Deployment
metadata:
  name: quorate-operator
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
    app.kubernetes.io/name: quorate-operator
spec:
  replicas: {{ int .Values.replicas }}
  # A selector cannot be changed, so this one stays that of the plain manifests.
  selector:
    matchLabels:
      app.kubernetes.io/name: quorate-operator
  template:
    metadata:
      labels: {{- merge (dict "app.kubernetes.io/name" "quorate-operator") (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "quorate.pod" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: quorate-operator
          {{- include "quorate.container" . | nindent 10 }}
          {{- with .Values.extraArgs }}
          args: {{- toYaml . | nindent 12 }}
          {{- end }}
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
