apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: alarm-no-room}
description: >
  The installer asks for more CPU than any node has.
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
        installer: {image: example.test/installer:v1, resources: {requests: {cpu: "4000"}}}
        interrupt: {type: Reboot}
