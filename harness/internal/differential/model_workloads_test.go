package differential_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// scriptPodSpec keeps a pod on its script's nodes.
func scriptPodSpec(image, more string) string {
	return fmt.Sprintf("{nodeSelector: {topology.kubernetes.io/zone: $}, containers: [{name: main, image: %s}], %s}", image, more)
}

func scriptWorkload(app, spec, podSpec string) string {
	return fmt.Sprintf("spec: {selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: %s}, %s}", app, scriptPodSpec("one", podSpec), spec)
}

func scriptJob(image, spec string) string {
	return fmt.Sprintf("spec: {template: {spec: %s}, %s}", scriptPodSpec(image, "restartPolicy: Never"), spec)
}

func (s *scriptStage) setImage(object, image string) {
	s.patch(object, "spec: {template: {spec: {containers: [{name: main, image: "+image+"}]}}}")
}

func scriptsOfWorkloads() []script {
	const (
		set        = "apps/v1 StatefulSet db"
		deployment = "apps/v1 Deployment web"
		daemon     = "apps/v1 DaemonSet agent"
		job        = "batch/v1 Job work"
	)
	return []script{
		{"statefulset", 2, func(s *scriptStage) {
			s.followOrder()
			s.create(set, scriptWorkload("db", "replicas: 3, serviceName: peers", ""))
			s.pause(`order: \+db-0 \+db-1 \+db-2$`)
			s.patch(set, "spec: {updateStrategy: {rollingUpdate: {partition: 2, maxUnavailable: 2}}}")
			s.show(set, "spec.updateStrategy")
			s.setImage(set, "two")
			s.pause(`updatedReplicas:1`)
			s.remove("v1 Pod db-0", metav1.DeletePropagationBackground)
			s.pause(`Pod db-0 .*db-rev1`)
			s.patch(set, "spec: {updateStrategy: {rollingUpdate: {partition: 0}}}")
			s.pause(`-db-1 \+db-1 -db-0 \+db-0$`)
			s.setImage(set, "one")
			s.pause(`currentRevision:db-rev3`)
			s.patch(set, "spec: {replicas: 1}")
			s.pause(`-db-2 -db-1$`)
		}},
		{"stuckset", 1, func(s *scriptStage) {
			s.failImage("bad", kube.FailNotReady)
			s.create(set, scriptWorkload("db", "replicas: 3", ""))
			s.pause(`readyReplicas:3`)
			s.setImage(set, "bad")
			s.pause(`readyReplicas:2`)
			s.setImage(set, "one")
			s.pause(`Pod db-2 .*bad`)
		}},
		{"parallelset", 1, func(s *scriptStage) {
			s.create(set, scriptWorkload("db", "replicas: 2, ordinals: {start: 5}, podManagementPolicy: Parallel, updateStrategy: {type: OnDelete}", ""))
			s.pause(`Pod db-6 .*Ready=True`)
			s.setImage(set, "two")
			s.pause(`updateRevision:db-rev2`)
			s.remove("v1 Pod db-5", metav1.DeletePropagationBackground)
			s.remove("v1 Pod db-6", metav1.DeletePropagationBackground)
			s.pause(`updatedReplicas:2`)
		}},
		{"deployment", 2, func(s *scriptStage) {
			s.create(deployment, scriptWorkload("web", "replicas: 4, revisionHistoryLimit: 1", ""))
			s.pause(`NewReplicaSetAvailable`)
			s.setImage(deployment, "two")
			s.pause(`ReplicaSet web-one .*replicas=0`)
			s.patch(deployment, "spec: {paused: true, replicas: 2}")
			s.setImage(deployment, "three")
			s.pause(`DeploymentPaused`)
			s.patch(deployment, "spec: {paused: false}")
			s.pause(`web-three. has successfully progressed`)
			s.setImage(deployment, "two")
			s.pause(`Deployment web .*revision:4`)
		}},
		{"stuckdeployment", 1, func(s *scriptStage) {
			s.failImage("bad", kube.FailNeverStart)
			s.create(deployment, scriptWorkload("web", "replicas: 4", ""))
			s.pause(`availableReplicas:4`)
			s.setImage(deployment, "bad")
			s.pause(`availableReplicas:3.*updatedReplicas:2`)
			s.patch(deployment, "spec: {replicas: 8}")
			s.pause(`Deployment web .*replicas:10`)
			s.patch(deployment, "spec: {progressDeadlineSeconds: 2}")
			s.pause(`ProgressDeadlineExceeded`)
		}},
		{"recreate", 1, func(s *scriptStage) {
			s.create(deployment, scriptWorkload("web", "replicas: 2, strategy: {type: Recreate}", "terminationGracePeriodSeconds: 3600"))
			s.pause(`availableReplicas:2`)
			heal := s.failImage("one", kube.FailSlowStop)
			s.setImage(deployment, "two")
			s.pause(`MinimumReplicasUnavailable`)
			heal()
			s.pause(`Pod web-two-\* .*Ready=True`)
		}},
		{"replicaset", 1, func(s *scriptStage) {
			s.create("v1 Pod stray", "{metadata: {labels: {app: web}}, spec: "+scriptPodSpec("one", "")+"}")
			s.create("apps/v1 ReplicaSet web", scriptWorkload("web", "replicas: 2", ""))
			s.pause(`Pod stray .*owner ReplicaSet web`)
			s.patch("v1 Pod stray", "metadata: {labels: {app: other}}")
			s.pause(`(?s)Pod web-\*.*Pod web-\*`)
		}},
		{"daemonset", 2, func(s *scriptStage) {
			s.failImage("bad", kube.FailNotReady)
			s.create(daemon, scriptWorkload("agent", "", ""))
			s.pause(`numberReady:2`)
			s.patch("v1 Node $-0", "spec: {unschedulable: true}")
			s.addNode(2)
			s.pause(`numberReady:3`)
			s.setImage(daemon, "bad")
			s.pause(`numberUnavailable:1.*updatedNumberScheduled:1`)
			s.setImage(daemon, "two")
			s.pause(`numberReady:3.*updatedNumberScheduled:3`)
			s.patch("v1 Node $-1", "spec: {taints: [{key: k, effect: NoSchedule}]}")
			s.pause(`numberMisscheduled:0`)
			s.patch(daemon, "metadata: {labels: {poked: once}}")
			s.pause(`numberMisscheduled:1`)
			s.patch("v1 Node $-1", "spec: {taints: [{key: k, effect: NoExecute}]}")
			s.pause(`numberMisscheduled:0`)
		}},
		{"surge", 2, func(s *scriptStage) {
			heal := s.failImage("two", kube.FailNotReady)
			s.create(daemon, scriptWorkload("agent", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}", ""))
			s.pause(`numberReady:2`)
			s.setImage(daemon, "two")
			s.pause(`(?s)Pod agent.*Pod agent.*Pod agent`)
			heal()
			s.pause(`updatedNumberScheduled:2`)
		}},
		{"job", 1, func(s *scriptStage) {
			heal := s.failImage("one", kube.FailNeverStart)
			s.create(job, scriptJob("one", "completions: 4, parallelism: 2, completionMode: Indexed, suspend: true"))
			s.pause(`Suspended=True`)
			s.patch(job, "spec: {suspend: false}")
			s.pause(`active:2`)
			s.patch(job, "spec: {suspend: true}")
			s.pause(`Suspended=True`)
			heal()
			s.patch(job, "spec: {suspend: false}")
			s.pause(`completedIndexes:0-3`)
			s.patch(job, "spec: {ttlSecondsAfterFinished: 0}")
			s.pause(`^Namespace.*\nNode.*\nServiceAccount`)
		}},
		{"failingjob", 1, func(s *scriptStage) {
			s.failImage("bad", kube.FailExit)
			s.failImage("absent", kube.FailNeverStart)
			s.create(job, scriptJob("bad", "backoffLimit: 1"))
			s.create("batch/v1 Job late", scriptJob("absent", "activeDeadlineSeconds: 3"))
			s.pause(`(?s)Failed=True DeadlineExceeded.*Failed=True BackoffLimitExceeded.*failed:2`)
		}},
	}
}
