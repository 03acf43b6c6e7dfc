{{/* A cluster has one operator, so names do not depend on the release. They are the kustomization's, which lets Helm adopt it. */}}

{{- define "quorate.labels" -}}
app.kubernetes.io/part-of: quorate
{{- end }}

{{/* The image and the settings of a container that runs it. */}}
{{- define "quorate.container" -}}
{{- $image := .Values.image -}}
{{- if $image.digest -}}
image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion) | quote }}
{{- end }}
{{- with $image.pullPolicy }}
imagePullPolicy: {{ . }}
{{- end }}
{{- with .Values.resources }}
resources: {{- toYaml . | nindent 2 }}
{{- end }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* The uninstall hook must be able to run wherever the manager can. */}}
{{- define "quorate.pod" -}}
serviceAccountName: quorate-operator
{{- with .Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- with .Values.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
tolerations:
  - {key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}
  - {key: quorate.dev/draining, operator: Exists, effect: NoSchedule}
  {{- with .Values.tolerations }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
securityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* Renders the kustomization's own files that match a pattern, in the release's namespace and with further labels. */}}
{{- define "quorate.files" -}}
{{- $root := .root -}}
{{- $labels := merge (include "quorate.labels" $root | fromYaml) (.labels | default dict) -}}
{{- $files := $root.Files.Glob .pattern -}}
{{- if not $files }}
  {{- fail (printf "The chart has no %s. In a checkout these are symbolic links, which git must be allowed to make." .pattern) }}
{{- end }}
{{- range $path, $_ := $files }}
  {{- range regexSplit "(?m)^---$" ($root.Files.Get $path) -1 }}
    {{- with fromYaml . }}
      {{- if not .kind }}{{ fail (printf "%s is not a manifest: %v" $path .) }}{{ end }}
      {{- $_ := set .metadata "labels" (merge (dict) (.metadata.labels | default dict) $labels) }}
      {{- if not (has .kind (list "CustomResourceDefinition" "ClusterRole" "ClusterRoleBinding")) }}
        {{- $_ := set .metadata "namespace" $root.Release.Namespace }}
      {{- end }}
      {{- range .subjects }}{{ $_ := set . "namespace" $root.Release.Namespace }}{{ end }}
---
{{ toYaml . }}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}
