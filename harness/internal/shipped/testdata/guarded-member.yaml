# A static pod that is ready until its node has the file /run/test/unready.
apiVersion: v1
kind: Pod
metadata: {name: member, labels: {app: member}}
spec:
  volumes: [{name: test, hostPath: {path: /run/test, type: DirectoryOrCreate}}]
  containers:
    - name: member
      image: example.test/installer:v1
      volumeMounts: [{name: test, mountPath: /test}]
      readinessProbe: {exec: {command: [test, "!", -e, /test/unready]}, periodSeconds: 2, timeoutSeconds: 10, failureThreshold: 1}
