{{- /* Helm removes nothing unless this Job succeeds. The operator's account may delete rollouts only while it runs. */ -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: quorate-uninstall
  labels: {{- include "quorate.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
rules:
  - apiGroups: [quorate.dev]
    resources: [noderollouts]
    verbs: [delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: quorate-uninstall
  labels: {{- include "quorate.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: quorate-uninstall}
subjects:
  - {kind: ServiceAccount, name: quorate-operator, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: quorate-uninstall
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "quorate.labels" . | nindent 4 }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  # A pod that could not start must not delete rollouts long after Helm has given up.
  activeDeadlineSeconds: {{ add .Values.uninstall.timeoutSeconds 50 }}
  ttlSecondsAfterFinished: 3600
  # The program's own verdict is final. A pod that is evicted, or lost in a reboot, is replaced.
  podFailurePolicy:
    rules:
      - {action: FailJob, onExitCodes: {operator: In, values: [1]}}
  template:
    metadata:
      labels: {{- merge (dict "app.kubernetes.io/name" "quorate-uninstall") (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "quorate.pod" . | nindent 6 }}
      restartPolicy: Never
      affinity:
        nodeAffinity:
          {{- with dig "nodeAffinity" "requiredDuringSchedulingIgnoredDuringExecution" "" (.Values.affinity | default dict) }}
          requiredDuringSchedulingIgnoredDuringExecution: {{- toYaml . | nindent 12 }}
          {{- end }}
          # A node that a rollout holds may be about to reboot.
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              preference: {matchExpressions: [{key: quorate.dev/held-by, operator: DoesNotExist}]}
      containers:
        - name: uninstall
          {{- include "quorate.container" . | nindent 10 }}
          args: [uninstall, --namespace={{ .Release.Namespace }}, --timeout={{ int .Values.uninstall.timeoutSeconds }}s]
