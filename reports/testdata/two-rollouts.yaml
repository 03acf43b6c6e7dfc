# Three nodes whose names differ only at the end, a bare pod, and two rollouts that each take every node.
apiVersion: v1
kind: Node
metadata: {name: gke-prod-europe-west4-memory-optimised-pool-7f3a9c1e-node0, uid: node-0}
status:
  conditions: [{type: Ready, status: "True"}]
  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: gke-prod-europe-west4-memory-optimised-pool-7f3a9c1e-node1, uid: node-1}
status:
  conditions: [{type: Ready, status: "True"}]
  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Node
metadata: {name: gke-prod-europe-west4-memory-optimised-pool-7f3a9c1e-node2, uid: node-2}
status:
  conditions: [{type: Ready, status: "True"}]
  allocatable: {cpu: "4", memory: 8Gi, pods: "110"}
---
apiVersion: v1
kind: Pod
metadata: {name: done, namespace: batch, uid: done}
spec: {containers: [{name: main, image: example.test/done}]}
status: {phase: Succeeded}
---
apiVersion: v1
kind: Pod
metadata: {name: scratch, namespace: default, uid: scratch}
spec:
  nodeName: gke-prod-europe-west4-memory-optimised-pool-7f3a9c1e-node0
  containers: [{name: main, image: example.test/scratch}]
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: driver}
spec:
  nodeSelector: {}
  installer: {image: example.test/installer:v1}
  interrupt: {type: Reboot}
  drain: {force: true}
---
apiVersion: quorate.dev/v1alpha1
kind: NodeRollout
metadata: {name: kernel}
spec:
  nodeSelector: {}
  installer: {image: example.test/installer:v1}
  interrupt: {type: Reboot}
  drain: {force: true}
