apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: alarm-missing-secret}
description: >
  The installer needs a Secret that nobody has made.
duration: 45m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer:
          image: example.test/installer:v1
          env: [{name: TOKEN, valueFrom: {secretKeyRef: {name: absent, key: token}}}]
        interrupt: {type: Reboot}
