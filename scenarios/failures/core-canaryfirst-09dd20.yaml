apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-canaryfirst-09dd20
description: 'CanaryFirst: started before the canaries finished. Found in run 19068 of fuzz core, seed 10202.'
controller: core
seed: 796264424155
duration: 49m40s
cluster:
  nodes:
    - {name: node, count: 5, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        canary: 2
        drain: {loadBalancerDelay: 20s}
        installer: {image: 'example.test/kernel-installer:v1'}
        interrupt: {type: Reboot}
        maxUnavailable: 50%
        nodeSelector: {matchLabels: {role: member}}
        repeatInterval: 10m0s
