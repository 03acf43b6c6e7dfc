apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-retriedwithbackoff-3174da
description: 'RetriedWithBackoff: failed pod removed. Found in run 12785 of fuzz core, seed 501.'
controller: core
seed: 927781662632
duration: 41m
cluster:
  nodes:
    - {name: node, count: 1, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        nodeSelector: {matchLabels: {role: member}}
        skipIf: {env: [{name: FAIL_ON, value: '*'}], image: 'example.test/patched:v1'}
        verify: {image: 'example.test/verify:v1'}
  - afterWrite: 27
    badReboot: {mode: DiesLater, delay: 20s, for: 11m40s}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Running")
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {app.conf: "3"}}}}
  - when:
      kind: Pod
      namespace: quorate-system
      cel: objects.exists(p, p.metadata.labels["quorate.dev/rollout"] == "kernel" && p.metadata.labels["quorate.dev/stage"] == "install" && p.status.phase == "Pending")
    after: 30s
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {net.conf: "1"}}}}
