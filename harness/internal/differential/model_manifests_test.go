package differential_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// scriptsOfManifests hold what charts commonly contain, and the usual mistakes in it.
func scriptsOfManifests() []script {
	return []script{
		{"placement", 0, func(s *scriptStage) {
			const required, preferred = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
			const spread = "{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway"
			s.pause(`ServiceAccount default`)
			for i, spec := range []string{
				"topologySpreadConstraints: [{labelSelector: {matchExpressions: [{key: a, operator: In}]}}]",
				"topologySpreadConstraints: [" + spread + ", minDomains: 2}, " + spread + "}]",
				"affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: []}, " + preferred + ": [{preference: {matchExpressions: [{key: a, operator: Equal}]}}]}}",
				"affinity: {nodeAffinity: {" + required + ": {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}, {key: a, operator: Exists, values: [b]}, {key: a, operator: Gt}]}]}}}",
				"affinity: {podAntiAffinity: {" + required + ": [{labelSelector: {}}], " + preferred + ": [{weight: 101, podAffinityTerm: {topologyKey: zone}}]}}",
			} {
				s.tryCreate(fmt.Sprint("v1 Pod p", i), scriptBare("", spec))
			}
			s.tryCreate("v1 Pod sleepy", scriptBare("lifecycle: {preStop: {sleep: {seconds: 31}}}", ""))
			s.tryCreate("v1 Pod moved", scriptBare("ports: [{containerPort: 80, hostPort: 81}]", "hostNetwork: true"))
			s.pause(`(\n422 spec.+){7}`)
		}},
		{"podlevel", 1, func(s *scriptStage) {
			s.pause(`ServiceAccount default`)
			s.create("v1 Pod whole", scriptBare("lifecycle: {preStop: {sleep: {seconds: 30}}}", "resources: {limits: {cpu: 1, memory: 1Gi}}"))
			s.create("v1 Pod part", scriptBare("resources: {requests: {cpu: 100m}}", "resources: {limits: {cpu: 1, memory: 1Gi}}"))
			s.show("v1 Pod whole", "spec.resources", "status.qosClass")
			s.show("v1 Pod part", "spec.resources", "status.qosClass")
			s.pause(`Guaranteed(?s:.*)requests:{cpu:100m,memory:1Gi}`)
		}},
		{"misspelt", 0, func(s *scriptStage) {
			const class, autoscaler = "scheduling.k8s.io/v1 PriorityClass ", "autoscaling/v2 HorizontalPodAutoscaler "
			const target = "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}"
			s.tryCreate(autoscaler+"open", "spec: {"+target+"}")
			s.tryCreate("autoscaling/v1 HorizontalPodAutoscaler crossed", "spec: {"+target+", minReplicas: 5, maxReplicas: 3}")
			s.tryCreate(class+"$-huge", "value: 1000000001")
			s.create(class+"$-low", "value: -1")
			s.attempt(func() { s.patch(class+"$-low", "{value: 5, preemptionPolicy: Never}") })
			s.tryCreate("v1 ResourceQuota cap", "spec: {hard: {request.cpu: 1, requests.cpu: 1, hugepages-2Mi: 2Mi}}")
			s.tryCreate("batch/v1 CronJob odd", `spec: {schedule: "@daily", concurrencyPolicy: forbid, failedJobsHistoryLimit: -1,
				jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: one}]}}}}}`)
			s.create("storage.k8s.io/v1 StorageClass $", "{provisioner: disks.example.test, parameters: {copies: three}}")
			s.attempt(func() {
				s.patch("storage.k8s.io/v1 StorageClass $", "{parameters: {copies: two}, reclaimPolicy: Retain}")
			})
			s.create(autoscaler+"calm", "spec: {"+target+", maxReplicas: 3, behavior: {scaleDown: {stabilizationWindowSeconds: 600}}}")
			s.show(autoscaler+"calm", "spec.behavior")
			s.pause(`(\n422 \S+ ?){7}(?s:.*)selectPolicy:Max`)
		}},
		{"nodeports", 0, func(s *scriptStage) {
			const local = "type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]"
			s.tryCreate("v1 Service low", "spec: {type: NodePort, ports: [{port: 80, nodePort: 80}]}")
			s.tryCreate("v1 Service inner", "spec: {externalTrafficPolicy: Local, healthCheckNodePort: 30011, ports: [{port: 80}]}")
			s.create("v1 Service front", "spec: {"+local+", healthCheckNodePort: 30010}")
			s.tryCreate("v1 Service clash", "spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 80, nodePort: 30010}]}")
			s.create("v1 Service dns", "spec: {type: NodePort, ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP, nodePort: 30053}]}")
			s.show("v1 Service dns", "spec.ports")
			s.patch("v1 Service front", "spec: {healthCheckNodePort: null}")
			s.show("v1 Service front", "spec.healthCheckNodePort")
			s.patch("v1 Service front", "spec: {type: ClusterIP, externalIPs: [192.0.2.1]}")
			s.patch("v1 Service front", "spec: {externalIPs: null}")
			s.show("v1 Service front", "spec.healthCheckNodePort", "spec.externalTrafficPolicy")
			s.pause(`(\n422 \S+ ?){3}(?s:.*)=30010(?s:.*)healthCheckNodePort=null(?s:.*)externalTrafficPolicy=null`)
		}},
		{"registered", 0, func(s *scriptStage) {
			const hooks = `webhooks: [{name: a.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: $, name: hook}},
				rules: [{apiGroups: [$.example.test], apiVersions: [v1], operations: [CREATE], resources: [things]}]}]`
			for _, kind := range []string{"Mutating", "Validating"} {
				config := "admissionregistration.k8s.io/v1 " + kind + "WebhookConfiguration $"
				s.create(config, hooks)
				s.show(config, "webhooks")
				s.remove(config, metav1.DeletePropagationBackground)
			}
			s.create("storage.k8s.io/v1 CSIDriver $", "spec: {}")
			s.show("storage.k8s.io/v1 CSIDriver $", "spec")
			s.create("networking.k8s.io/v1 IngressClass $", `{metadata: {annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: example.test/front}}`)
			s.pause(`failurePolicy:Fail(?s:.*)attachRequired:true`)
			s.create("networking.k8s.io/v1 Ingress front", "spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}")
			s.show("networking.k8s.io/v1 Ingress front", "spec.ingressClassName")
			s.pause(`ingressClassName=registered`)
		}},
		{"mismatched", 0, func(s *scriptStage) {
			claim := func(name, class, mode string) {
				s.create("v1 PersistentVolumeClaim "+name,
					fmt.Sprintf("spec: {volumeName: $-%s, storageClassName: %s, accessModes: [%s], resources: {requests: {storage: 2Gi}}}", name, class, mode))
			}
			for _, name := range []string{"fits", "other", "shared"} {
				s.createVolume(name, "2Gi", "")
			}
			s.createVolume("small", "1Gi", "")
			s.pause(`phase:Available`)
			claim("fits", "$-class", "ReadWriteOnce")
			claim("other", "other", "ReadWriteOnce")
			claim("shared", "$-class", "ReadWriteMany")
			claim("small", "$-class", "ReadWriteOnce")
			s.pause(`Claim fits .*Bound.*(\nPersistentVolumeClaim .*Pending.*){3}`)
		}},
	}
}
