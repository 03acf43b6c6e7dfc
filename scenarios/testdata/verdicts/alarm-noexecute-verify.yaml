apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: alarm-noexecute-verify}
description: >
  The installer tolerates a NoExecute taint, and verify does not.
duration: 45m
cluster:
  nodes:
    - {name: worker, count: 2, labels: {role: worker}, taints: [{key: gpu, effect: NoExecute}]}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {matchLabels: {role: worker}}
        installer: {image: example.test/installer:v1, tolerations: [{key: gpu, operator: Exists}]}
        verify: {image: example.test/verify:v1}
        interrupt: {type: Reboot}
