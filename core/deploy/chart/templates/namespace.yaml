{{- if .Values.podSecurityLabels }}
{{- $name := .Release.Namespace }}
{{- $found := lookup "v1" "Namespace" "" $name }}
{{- $labels := dig "metadata" "labels" (dict) $found }}
{{- $command := printf "kubectl label --overwrite namespace %s pod-security.kubernetes.io/enforce=privileged" $name }}
{{- if and $found (ne (get $labels "app.kubernetes.io/part-of") "quorate") }}
  {{- /* Lowering the level of someone else's namespace is for its owner to decide. */}}
  {{- if ne (get $labels "pod-security.kubernetes.io/enforce") "privileged" }}
    {{- fail (printf "Quorate runs privileged pods, and the namespace %s is not labelled for them. Whoever may create pods there would have root on every node. Use a new namespace with --create-namespace, or run: %s" $name $command) }}
  {{- end }}
{{- else }}
  {{- /* Helm 3 would fail halfway, on the namespace that it had just made. With no cluster, as in `helm template`, every lookup is empty. */}}
  {{- if and (not $found) (hasPrefix "v3." .Capabilities.HelmVersion.Version) (lookup "v1" "Namespace" "" "kube-system") }}
    {{- fail (printf "Helm 3 cannot label a namespace that it creates. First run: kubectl create namespace %s && %s" $name $command) }}
  {{- end }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "quorate.labels" . | nindent 4 }}
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
  annotations:
    # It holds Helm's own record of the release, and your pull secrets.
    helm.sh/resource-policy: keep
{{- end }}
{{- end }}
