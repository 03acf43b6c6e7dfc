apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata:
  name: core-harmstopsearly-43d35e
description: 'HarmStopsEarly: a change that breaks nodes goes on. Found in run 6056 of fuzz core, seed 106.'
controller: core
seed: 984686380338
duration: 23m
cluster:
  nodes:
    - {name: node, count: 3, labels: {role: member}}
  objects:
    - apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: app0, namespace: kube-system}
      spec:
        selector: {matchLabels: {app: app0}}
        template:
          metadata: {labels: {app: app0}}
          spec:
            containers:
              - {name: app0, image: 'example.test/app0:v1', resources: {}}
            volumes:
              - {name: scratch, emptyDir: {}}
        updateStrategy: {}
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
  - afterWrite: 7
    failPods:
      namespace: kube-system
      selector: {matchLabels: {app: app0}}
      mode: NotReady
      for: 7m
