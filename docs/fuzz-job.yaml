# One campaign in eight shards. docs/campaigns.md says how to build the image and merge the output.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quorate-fuzz
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: quorate-fuzz
spec:
  completionMode: Indexed
  # Keep these equal to the N of --shard.
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # An evicted shard starts again.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # A verdict would only be repeated. The other shards go on.
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2, 3]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: fuzz
          image: registry.example/quorate:dev
          args:
            - fuzz
            - --seed=1
            - --runs=1000000
            - --shard=$(JOB_COMPLETION_INDEX)/8
            - --out=/out/shard-$(JOB_COMPLETION_INDEX)
          # The limit on CPU sets the number of workers.
          resources:
            requests: {cpu: "4", memory: 1Gi}
            limits: {cpu: "4", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: out, mountPath: /out}
      volumes:
        - name: out
          persistentVolumeClaim: {claimName: quorate-fuzz}
