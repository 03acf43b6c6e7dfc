{{ include "quorate.files" (dict "root" . "pattern" "files/quota.yaml") }}
