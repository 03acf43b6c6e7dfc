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

# The second takes over while the first one's node reboots.
replicas: 2

# Memory grows with the number of pods in the cluster, so there is no limit by default.
resources:
  requests: {cpu: 20m, memory: 256Mi}

# Its own drains fill the other nodes, and it must still find room.
priorityClassName: system-cluster-critical

nodeSelector:
  kubernetes.io/os: linux

# Whatever is set here, it also tolerates its own cordon and taint, or nobody would lift them.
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

# Installers and the agent need the Pod Security level "privileged". The chart labels a new namespace so,
# and refuses an existing one that is not. With false it does neither.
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
