{{- /* Operators in two namespaces would not share a Lease or the record of held nodes. */ -}}
{{- range (lookup "rbac.authorization.k8s.io/v1" "ClusterRoleBinding" "" "quorate-operator").subjects }}
  {{- if and (eq .kind "ServiceAccount") (eq .name "quorate-operator") (ne .namespace $.Release.Namespace) }}
    {{- fail (printf "Quorate is already installed in the namespace %s, and a cluster can have only one. Use --namespace %s, or remove that one first." .namespace .namespace) }}
  {{- end }}
{{- end }}
{{ include "quorate.files" (dict "root" . "pattern" "files/rbac/*.yaml") }}
