{{- $monitor := .Values.monitoring.podMonitor }}
{{- if $monitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: quorate-operator
  namespace: {{ quote .Release.Namespace }}
  labels: {{- merge (include "quorate.labels" . | fromYaml) ($monitor.labels | default dict) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: quorate-operator
  podMetricsEndpoints:
    - port: metrics
      {{- with $monitor.interval }}
      interval: {{ . }}
      {{- end }}
{{- end }}
{{- if .Values.monitoring.rules.enabled }}
{{ include "quorate.files" (dict "root" . "pattern" "files/alerts.yaml" "labels" .Values.monitoring.rules.labels) }}
{{- end }}
