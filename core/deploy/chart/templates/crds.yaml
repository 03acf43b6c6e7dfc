{{- /* Helm would never upgrade what is in a chart's crds folder. */ -}}
{{ include "quorate.files" (dict "root" . "pattern" "files/crds/*.yaml") }}
