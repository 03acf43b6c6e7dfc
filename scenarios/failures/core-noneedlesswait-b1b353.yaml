apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-noneedlesswait-b1b353
description: 'NoNeedlessWait: did not start a node. Found in run 49846 of fuzz core, seed 8131.'
controller: core
seed: 639857105406
duration: 27m
cluster:
  nodes:
    - {name: node, count: 2, labels: {role: member}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec:
        installer: {image: 'example.test/kernel-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: tuning}
      spec:
        installer: {image: 'example.test/tuning-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
        progressDeadline: 3m20s
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: driver}
      spec:
        installer: {env: [{name: FAIL_ON, value: '*-[02]'}], image: 'example.test/driver-installer:v1'}
        nodeSelector: {matchLabels: {role: member}}
  - at: 0s
    patch:
      kind: Node
      name: node-1
      merge:
        metadata:
          annotations:
            quorate.dev/cordoned-by: kernel
            quorate.dev/work: '{"v":99,"rollout":"kernel","revision":1,"stage":"Interrupting","announced":true}'
            state.quorate.dev/kernel: '{"v":99,"unfinished":true}'
          labels: {quorate.dev/held-by: kernel}
        spec: {}
  - at: 1m
    patch:
      kind: NodeRollout
      name: tuning
      merge:
        spec:
          drain: {deleteEmptyDirData: true, force: true, ignoreDaemonSets: true, timeout: null}
  - afterWrite: 18
    patch: {kind: Node, name: node-1, merge: {metadata: {labels: {quorate.dev/exclude: "true"}}}}
expect:
  - atEnd:
      kind: NodeRollout
      name: driver
      cel: object.status.waiting.exists(w, w.message.contains("reset --force --node node-1"))
