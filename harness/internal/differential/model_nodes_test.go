package differential_test

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func scriptTerms(kind string, apps ...string) string {
	terms := ""
	for _, app := range apps {
		terms += "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: " + app + "}}},"
	}
	return "affinity: {" + kind + ": {requiredDuringSchedulingIgnoredDuringExecution: [" + terms + "]}}"
}

func scriptsOfNodes() []script {
	const (
		large  = "initContainers: [{name: large, image: one, resources: {requests: {cpu: 20}}}]"
		high   = "priorityClassName: $-high, "
		daemon = "apps/v1 DaemonSet agent"
	)
	port := func(address string) string {
		return "initContainers: [{name: side, image: one, restartPolicy: Always, ports: [{containerPort: 53, hostPort: 53, hostIP: " + address + "}]}]"
	}
	taintedUpdate := func(strategy string) func(*scriptStage) {
		return func(s *scriptStage) {
			s.create(daemon, scriptWorkload("agent", strategy, ""))
			s.pause(`numberReady:2`)
			s.patch("v1 Node $-0", "spec: {taints: [{key: k, effect: NoSchedule}]}")
			s.pause(`k:NoSchedule`)
			s.setImage(daemon, "two")
			s.pause(`numberMisscheduled:0,numberReady:1.*updatedNumberScheduled:1`)
		}
	}
	return []script{
		{"taintedupdate", 2, taintedUpdate("")},
		{"taintedsurge", 2, taintedUpdate("updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}")},
		{"neighbours", 1, func(s *scriptStage) {
			s.createPod("a", port("10.0.0.1"))
			s.createPod("b", port("10.0.0.2"))
			s.pause(`Pod b .*Running`)
			s.createPod("both", scriptTerms("podAffinity", "a", "b"))
			s.createPod("everywhere", port("0.0.0.0"))
			s.createPod("labelled", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: ["+
				"{key: beta.kubernetes.io/os, operator: In, values: [linux]}, {key: kubernetes.io/arch, operator: In, values: [amd64]}]}]}}}")
			s.pause(`Pod both .*Unschedulable.*\nPod everywhere .*Unschedulable.*\nPod labelled .*Running`)
		}},
		{"unlabelled", 3, func(s *scriptStage) {
			s.patch("v1 Node $-0", "metadata: {labels: {rack: a}}")
			s.patch("v1 Node $-1", "metadata: {labels: {rack: b}}")
			const over = "{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, topologyKey: "
			s.create("apps/v1 Deployment web", scriptWorkload("web", "replicas: 4", "topologySpreadConstraints: ["+over+"rack}, "+over+"kubernetes.io/hostname}]"))
			s.pause(`readyReplicas:4`)
		}},
		{"nominated", 1, func(s *scriptStage) {
			s.create("scheduling.k8s.io/v1 PriorityClass $-high", "value: 1000")
			s.create("apps/v1 StatefulSet low", scriptWorkload("low", "replicas: 1", large))
			s.createPod("rival", "")
			s.pause(`readyReplicas:1`)
			s.createPod("high", high+large)
			s.pause(`Pod high .*Running.*\nPod low-0 .*Unschedulable`)
			s.createPod("hermit", high+scriptTerms("podAntiAffinity", "rival"))
			s.pause(`Pod hermit .*Running.*\nPod high .*\nPod low-0 .*\nService`)
		}},
		{"spared", 2, func(s *scriptStage) {
			s.create("scheduling.k8s.io/v1 PriorityClass $-high", "value: 1000")
			s.createPod("kept", "nodeName: $-0, "+large)
			s.createPod("lost", "nodeName: $-1, "+large)
			s.createBudget("kept", "kept", "minAvailable: 1")
			s.pause(`currentHealthy:1`)
			s.createPod("high", high+large)
			s.pause(`Pod high .*on spared-1`)
		}},
		{"onepod", 1, func(s *scriptStage) {
			const mounts = "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]"
			s.create("v1 PersistentVolume $-disk", "spec: {storageClassName: $-class, accessModes: [ReadWriteOncePod], csi: {driver: disks.example.test, volumeHandle: a}, capacity: {storage: 1Gi}}")
			s.create("v1 PersistentVolumeClaim data", "spec: {storageClassName: $-class, accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}")
			s.createPod("first", mounts)
			s.pause(`Pod first .*Running`)
			s.createPod("second", mounts)
			s.pause(`Pod second .*Unschedulable`)
			s.remove("v1 Pod first", metav1.DeletePropagationBackground)
			s.pause(`Pod second .*Running`)
		}},
		{"unreadynode", 2, func(s *scriptStage) {
			s.createPod("patient", "nodeName: $-0, tolerations: [{operator: Exists}]")
			s.pause(`Pod patient .*Ready=True`)
			_, err := s.MakeUnready(s.expand("$-0"))
			s.check(err)
			s.pause(`(?s)not-ready:NoExecute.*Pod patient .*Ready=True`)
			s.check(s.PowerOff(s.expand("$-0")))
			s.pause(`(?s)unreachable:NoExecute.*Pod patient .*Ready=True`)
		}},
	}
}
