# What sequences are drawn from. An object is a kind's base with some edits
# merged in, and an edit also serves as a patch. Many edits are invalid.
metadata:
- {labels: {app: a}}
- {labels: {app: b, tier: web}}
- {labels: {app: null}}
- {labels: null}
- {labels: {}}
- {labels: {"not a key": x}}
- {labels: {app: "not a value"}}
- {annotations: {note: one}}
- {annotations: {note: two, example.com/other: ""}}
- {annotations: {"/": x}}
- {annotations: {note: 5}}
- {finalizers: [example.com/one]}
- {finalizers: [example.com/one]}
- {finalizers: [example.com/two, example.com/one]}
- {finalizers: null}
- {finalizers: []}
- {finalizers: [bare]}
- {finalizers: [orphan]}
- {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: o, uid: one, controller: true}]}
- {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: p, uid: two, controller: true}]}
- {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: o}]}
- {generation: 7}
- {deletionTimestamp: "2020-01-01T00:00:00Z"}
- {creationTimestamp: "2020-01-01T00:00:00Z"}
- {uid: another}
- {resourceVersion: "1"}
- {name: Not_A_Name}
- {labels: {hook: mutate}}
- {labels: {hook: mutate}, annotations: {hook: deny}}
- {labels: {hook: keep}}
- {labels: {hook: broken}}
- {labels: {hook: optional}}

operations:
- [{op: add, path: /metadata/labels, value: {app: a}}]
- [{op: remove, path: /metadata/finalizers/0}]
- [{op: test, path: /metadata/labels/app, value: a}, {op: replace, path: /metadata/labels/app, value: b}]
- [{op: replace, path: /metadata/annotations/note, value: three}]
- [{op: add, path: /metadata/finalizers/-, value: example.com/three}]
- [{op: copy, from: /metadata/labels, path: /metadata/annotations}]
- [{op: add, path: /unknown, value: 1}]
- [{op: remove, path: /metadata/resourceVersion}]
- [{op: replace, path: /metadata/name, value: other}]
- [{op: shuffle, path: /metadata}]
- []

kinds:
- kind: v1 ConfigMap
  weight: 3
  base: {data: {k: v}}
  edits:
  - {data: {k: w}}
  - {data: {k: null, other: x}}
  - {data: {"bad key": x}}
  - {data: {k: 1}}
  - {data: {$patch: replace, only: this}}
  - {binaryData: {b: AQI=}}
  - {binaryData: {k: AQI=}}
  - {immutable: true}
  - {immutable: false}
  - {unknown: field}
- kind: v1 Secret
  base: {data: {k: dg==}}
  fields: [type=Opaque, data=x]
  edits:
  - {stringData: {k: w, s: t}}
  - {data: {k: "not base64!"}}
  - {type: kubernetes.io/tls}
  - {type: example.com/own}
  - {immutable: true}
- kind: v1 Pod
  weight: 4
  with: policy/v1 PodDisruptionBudget
  base: {metadata: {labels: {app: a}}, spec: {nodeName: node, containers: [{name: c, image: "i:1"}]}}
  fields: [spec.nodeName=node, spec.nodeName=, status.phase!=Running, spec.priority=1]
  edits:
  - {spec: {nodeName: null}}
  - {spec: {nodeName: null}}
  - {spec: {containers: [{name: c, image: i}]}}
  - {spec: {containers: [{name: d, image: "registry:5000/i:latest"}]}}
  - {spec: {containers: [{name: c, image: "i:1", resources: {limits: {cpu: "0.5", memory: 1024Mi}}}]}}
  - {spec: {containers: [{name: c, image: "i:1", resources: {requests: {cpu: 2}, limits: {cpu: 1}}}]}}
  - {spec: {containers: [{name: c, image: "i:1", resources: {requests: {cpu: "0.0001"}}}]}}
  - {spec: {hostNetwork: true, containers: [{name: c, image: "i:1", ports: [{containerPort: 80}]}]}}
  - {spec: {containers: [{name: c, image: "i:1", readinessProbe: {httpGet: {port: 80}}, livenessProbe: {grpc: {port: 81}}, env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}]}}
  - {spec: {containers: [{name: c, image: "i:1", volumeMounts: [{name: v, mountPath: /v}]}]}}
  - {spec: {containers: [{name: Bad_Name}]}}
  - {spec: {containers: []}}
  - {spec: {initContainers: [{name: first, image: "i:1"}]}}
  - {spec: {initContainers: [{name: c, image: "i:1"}]}}
  - {spec: {volumes: [{name: v}, {name: m, configMap: {name: m}}, {name: s, secret: {secretName: s}}, {name: h, hostPath: {path: /h}}]}}
  - {spec: {volumes: [{name: p, projected: {sources: [{downwardAPI: {items: [{path: l, fieldRef: {fieldPath: metadata.labels}}]}}]}}]}}
  - {spec: {tolerations: [{operator: Exists}]}}
  - {spec: {tolerations: [{key: k, value: v, effect: NoSchedule, tolerationSeconds: 5}]}}
  - {spec: {terminationGracePeriodSeconds: 0}}
  - {spec: {terminationGracePeriodSeconds: 600}}
  - {spec: {activeDeadlineSeconds: 100}}
  - {spec: {restartPolicy: Sometimes}}
  - {spec: {serviceAccountName: mine}}
  - {spec: {priorityClassName: system-node-critical}}
  - {spec: {priorityClassName: missing}}
  - {spec: {nodeName: null, schedulingGates: [{name: gate}]}}
  - {spec: {schedulingGates: null}}
  - {metadata: {annotations: {kubernetes.io/config.mirror: x}}}
  status:
  - {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}]}
  - {phase: Running, conditions: [{type: Ready, status: "True"}], podIP: 10.0.0.1}
  - {phase: Running, conditions: [{type: Ready, status: "False"}]}
  - {phase: Succeeded}
  - {conditions: [{type: Other, status: "True"}], startTime: "2020-01-01T00:00:00Z"}
- kind: policy/v1 PodDisruptionBudget
  base: {spec: {selector: {matchLabels: {app: a}}, minAvailable: 1}}
  edits:
  - {spec: {minAvailable: 50%}}
  - {spec: {maxUnavailable: 1}}
  - {spec: {minAvailable: 200%}}
  - {spec: {selector: {matchLabels: {tier: web}}}}
  - {spec: {selector: null}}
  - {spec: {unhealthyPodEvictionPolicy: AlwaysAllow}}
  status:
  - {observedGeneration: 1, disruptionsAllowed: 1, currentHealthy: 2, desiredHealthy: 1, expectedPods: 2}
  - {observedGeneration: 2, disruptionsAllowed: 2, currentHealthy: 3, desiredHealthy: 1, expectedPods: 3}
  - {observedGeneration: 1, disruptionsAllowed: 0, currentHealthy: 0, desiredHealthy: 1, expectedPods: 1}
  - {disruptionsAllowed: -1}
- kind: v1 Node
  weight: 2
  clusterScoped: true
  base: {}
  fields: [spec.unschedulable=true]
  edits:
  - {spec: {unschedulable: true}}
  - {spec: {unschedulable: null}}
  - {spec: {taints: [{key: k, effect: NoExecute, timeAdded: "2020-01-01T00:00:00Z"}]}}
  - {spec: {taints: [{key: k, effect: NoSchedule}, {key: k, value: v, effect: NoSchedule}]}}
  - {spec: {taints: [{key: k}]}}
  - {spec: {taints: null}}
  - {spec: {providerID: one}}
  - {spec: {providerID: two}}
  status:
  - {capacity: {cpu: 4, memory: 8Gi}}
  - {conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2020-01-01T00:00:00Z"}]}
  - {conditions: [{type: DiskPressure, status: "False"}], nodeInfo: {bootID: one}}
- kind: v1 Service
  weight: 2
  base: {spec: {selector: {app: a}, ports: [{name: web, port: 80}]}}
  fields: [spec.type=NodePort]
  edits:
  - {spec: {type: NodePort}}
  - {spec: {type: LoadBalancer}}
  - {spec: {type: ClusterIP}}
  - {spec: {type: ExternalName, externalName: example.com}}
  - {spec: {clusterIP: None}}
  - {spec: {selector: null}}
  - {spec: {sessionAffinity: ClientIP}}
  - {spec: {ports: [{name: web, port: 80, targetPort: http}, {name: dns, port: 53, protocol: UDP}]}}
  - {spec: {ports: [{port: 80}, {port: 81}]}}
  - {spec: {ports: null}}
  status:
  - {conditions: [{type: Ready, status: "True", reason: Fine, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}]}
- kind: v1 PersistentVolumeClaim
  base: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
  edits:
  - {spec: {volumeName: v}}
  - {spec: {storageClassName: fast}}
  - {spec: {resources: {requests: {storage: 2Gi}}}}
  - {spec: {accessModes: null}}
  status: [{phase: Bound, capacity: {storage: 1Gi}}]
- kind: apps/v1 Deployment
  weight: 2
  scales: true
  base: &workload
    spec:
      selector: {matchLabels: {app: a}}
      template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "i:1"}]}}
  edits:
  - &more {spec: {replicas: 3}}
  - &negative {spec: {replicas: -1}}
  - &image {spec: {template: {spec: {containers: [{name: c, image: "i:2", resources: {limits: {cpu: 1}}}]}}}}
  - &sidecar {spec: {template: {spec: {containers: [{name: side, image: s}]}}}}
  - &mismatch {spec: {template: {metadata: {labels: {app: b}}}}}
  - &reselect {spec: {selector: {matchLabels: {app: b}}, template: {metadata: {labels: {app: b}}}}}
  - &finishing {spec: {template: {spec: {restartPolicy: Never}}}}
  - {spec: {strategy: {type: Recreate}}}
  - {spec: {strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0}}}}
  - {spec: {paused: true}}
  status: &counts
  - {replicas: 2, readyReplicas: 1, observedGeneration: 1}
  - {replicas: 1, readyReplicas: 2}
- kind: apps/v1 ReplicaSet
  scales: true
  base: *workload
  edits: [*more, *negative, *image, *mismatch, *reselect, *finishing]
  status: *counts
- kind: apps/v1 StatefulSet
  weight: 2
  scales: true
  base: *workload
  edits:
  - *more
  - *negative
  - *image
  - *sidecar
  - *reselect
  - {spec: {serviceName: s}}
  - {spec: {podManagementPolicy: Parallel}}
  - {spec: {updateStrategy: {type: OnDelete}}}
  - {spec: {updateStrategy: {type: RollingUpdate}}}
  - {spec: {updateStrategy: {rollingUpdate: {partition: 2}}}}
  - {spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
  status: *counts
- kind: apps/v1 DaemonSet
  base: *workload
  edits: [*image, *sidecar, *mismatch, *reselect, *finishing, {spec: {updateStrategy: {type: OnDelete}}}]
  status: [{numberReady: 1}]
- kind: batch/v1 Job
  weight: 2
  base: &job {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "i:1"}]}}}}
  edits:
  - *image
  - {spec: {parallelism: 2}}
  - {spec: {completions: 3}}
  - {spec: {completionMode: Indexed, completions: 2, parallelism: 2}}
  - {spec: {suspend: true}}
  - {spec: {backoffLimit: -1}}
  - {spec: {template: {spec: {restartPolicy: null}}}}
  - {spec: {template: {spec: {nodeSelector: {zone: a}}}}}
  - {spec: {template: {metadata: {labels: {app: a}}}}}
  status: [{active: 1}]
- kind: batch/v1 CronJob
  base: {spec: {schedule: "0 * * * *", jobTemplate: *job}}
  edits: [{spec: {suspend: true}}, {spec: {schedule: null}}, {spec: {schedule: "61 * * * *"}}, {spec: {schedule: "TZ=UTC 0 * * * *"}}, {spec: {timeZone: Mars/Olympus}}]
  status: [{lastScheduleTime: "2020-01-01T00:00:00Z"}]
- kind: coordination.k8s.io/v1 Lease
  base: {spec: {holderIdentity: me}}
  edits: [{spec: {renewTime: "2020-01-01T00:00:00.123456Z"}}, {spec: {leaseDurationSeconds: 0}}]
- kind: rbac.authorization.k8s.io/v1 RoleBinding
  base: {roleRef: {kind: Role, name: r}, subjects: [{kind: User, name: u}]}
  edits: [{roleRef: {name: s}}, {subjects: [{kind: ServiceAccount, name: s}]}]
- kind: example.com/v1 Widget
  weight: 4
  with: example.com/v2 Widget
  scales: true
  base: &widget {spec: {size: 1}}
  fields: [spec.mode=Fast, spec.size=1]
  edits: &widgetEdits
  - {spec: {size: 9}}
  - {spec: {size: 9}}
  - {spec: {size: 0}}
  - {spec: {size: large}}
  - {spec: {size: null}}
  - {spec: {limit: 3}}
  - {spec: {replicas: null, mode: Fast}}
  - {spec: {mode: Other}}
  - {spec: {ratio: 0.5}}
  - {spec: {ratio: 1}}
  - {spec: {code: abc}}
  - {spec: {code: toolong}}
  - {spec: {since: yesterday}}
  - {spec: {since: "2020-01-01T00:00:00Z", note: text}}
  - {spec: {share: 50%}}
  - {spec: {share: true}}
  - {spec: {identity: one}}
  - {spec: {identity: two}}
  - {spec: {serial: 1}}
  - {spec: {serial: 2}}
  - {spec: {tags: [a, b]}}
  - {spec: {tags: [c]}}
  - {spec: {tags: [a, a]}}
  - {spec: {steps: []}}
  - {spec: {steps: [1, null]}}
  - {spec: {ports: [{name: web}]}}
  - {spec: {ports: [{name: dns, number: 53, unknown: 1}]}}
  - {spec: {ports: [{name: web}, {name: web}]}}
  - {spec: {weights: {a: 1, b: 2}}}
  - {spec: {weights: {a: -1}}}
  - {spec: {extra: {deep: {deeper: [1, {a: b}]}}}}
  - {spec: {template: {apiVersion: v1, kind: Pod, metadata: {name: t, unknown: 1}}}}
  - {spec: {template: {kind: Pod}}}
  - {spec: {source: {url: u}}}
  - {spec: {source: {path: p}}}
  - {spec: {unknown: 1}, alsoUnknown: 2}
  - {spec: null}
  status: &widgetStatus
  - {phase: Up}
  - {replicas: 2, selector: app=a}
  - {replicas: 100}
  - {phase: Sideways}
  - {unknown: 1}
- kind: example.com/v2 Widget
  with: example.com/v1 Widget
  scales: true
  base: *widget
  edits: *widgetEdits
  status: *widgetStatus
- kind: example.com/v1 Gadget
  weight: 2
  clusterScoped: true
  base: {spec: {}}
  edits:
  - {spec: {enabled: false}}
  - {spec: {items: []}}
  - {spec: {items: [a]}}
  - {spec: {options: {level: 0}}}
  - {spec: {options: null}}
  - {spec: {settings: {}}}
  - {spec: {settings: {a: b}}}
  - {spec: {at: "2020-01-01T00:00:00Z"}}
  status: [{phase: Done}, {phase: null}]
- kind: example.com/v1 Plain
  base: {spec: {a: 1}}
  edits: [{spec: {a: 2}}, {spec: {b: {}}}, {other: [1]}]
  status: [{done: true}]
