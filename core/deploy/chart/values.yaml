# The manager, the agent on nodes and the uninstall hook all run this image.
image:
  repository: localhost/quorate/operator
  # The default is the chart's appVersion.
  tag: ""
  # A digest, such as sha256:..., is used in place of the tag.
  digest: ""
  # This is for the manager and the hook. Empty leaves it to Kubernetes.
  pullPolicy: ""

# Secrets in the release's namespace, such as [{name: registry}]. The agent uses them too.
imagePullSecrets: []

# The second replica takes over while the first one's node reboots.
replicas: 2

# Memory grows with the number of pods in the cluster, so there is no limit by default.
resources:
  requests: {cpu: 20m, memory: 256Mi}

# The operator's drains fill the other nodes, and its own pods must still be scheduled.
priorityClassName: system-cluster-critical

nodeSelector:
  kubernetes.io/os: linux

# The operator also tolerates its own cordon and taint, since nobody else would remove them.
tolerations:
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

# Flags of quorate-operator, such as [--log-format=text].
extraArgs: []

podLabels: {}
podAnnotations: {}

# Installers and the agent need the Pod Security level "privileged". The chart sets that level on a new
# namespace, and refuses an existing namespace that lacks it. With false it does neither.
podSecurityLabels: true

# Both need the Prometheus Operator's CRDs. Their labels are for your Prometheus's selectors.
monitoring:
  podMonitor:
    enabled: false
    labels: {}
    # Empty leaves it to Prometheus.
    interval: ""
  rules:
    enabled: false
    labels: {}

uninstall:
  # How long to wait for nodes to be given back. Keep it a minute below Helm's own --timeout.
  timeoutSeconds: 240
