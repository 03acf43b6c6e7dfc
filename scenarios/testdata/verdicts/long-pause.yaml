apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: long-pause}
description: The rollout is paused during a reboot. The node must stay cordoned until it is verified, and status must say so.
duration: 2h
cluster:
  nodes: [{name: worker, count: 2}]
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        nodeSelector: {}
        installer: {image: example.test/installer:v1}
        interrupt: {type: Reboot}
        verify: {image: example.test/verify:v1}
  - when: {kind: Pod, namespace: quorate-system, cel: 'objects.exists(p, p.metadata.labels["quorate.dev/stage"] == "interrupt")'}
    after: 20s
    patch: {kind: NodeRollout, name: kernel, merge: {spec: {paused: true}}}
