package differential_test

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

// createOwned makes a ConfigMap that others own.
func (s *scriptStage) createOwned(name, metadata string, owners ...string) {
	var refs string
	for _, owner := range owners {
		if obj := s.Get(kube.Key{Kind: kube.ConfigMapKind, Namespace: s.name, Name: owner}); obj != nil {
			refs += fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, name: %s, uid: %s, blockOwnerDeletion: true},", owner, obj.GetUID())
		}
	}
	s.create("v1 ConfigMap "+name, fmt.Sprintf("metadata: {ownerReferences: [%s], %s}", refs, metadata))
}

func (s *scriptStage) createPod(name, more string) {
	s.create("v1 Pod "+name, "{metadata: {labels: {placed: here, app: "+name+"}}, spec: "+scriptPodSpec("one", more)+"}")
}

func (s *scriptStage) createBudget(name, app, spec string) {
	s.create("policy/v1 PodDisruptionBudget "+name, "spec: {selector: {matchLabels: {app: "+app+"}}, "+spec+"}")
}

func (s *scriptStage) createVolume(name, size, more string) {
	s.create("v1 PersistentVolume $-"+name,
		"spec: {storageClassName: $-class, accessModes: [ReadWriteOnce], hostPath: {path: /data}, capacity: {storage: "+size+"}, "+more+"}")
}

const scriptClaim = "{storageClassName: $-class, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}"

func scriptsOfControl() []script {
	const background = metav1.DeletePropagationBackground
	return []script{
		{"budgets", 1, func(s *scriptStage) {
			s.create("apps/v1 StatefulSet db", scriptWorkload("db", "replicas: 3, podManagementPolicy: Parallel", "terminationGracePeriodSeconds: 3600"))
			s.create("apps/v1 Deployment web", scriptWorkload("web", "replicas: 3", ""))
			s.createPod("bare", "")
			s.createBudget("db", "db", "maxUnavailable: 1")
			s.createBudget("share", "web", "minAvailable: 50%")
			for name, spec := range map[string]string{"count": "minAvailable: 1", "most": "maxUnavailable: 34%"} {
				s.create("apps/v1 Deployment "+name, scriptWorkload(name, "replicas: 3", ""))
				s.createBudget(name, name, spec)
			}
			s.createBudget("bare", "bare", "maxUnavailable: 1")
			s.createBudget("none", "none", "minAvailable: 1")
			s.pause(`Budget db .*disruptionsAllowed:1`)
			heal := s.failImage("one", kube.FailSlowStop)
			s.evict("db-1")
			s.pause(`Budget db .*currentHealthy:2,desiredHealthy:2,disruptionsAllowed:0`)
			heal()
			s.patch("apps/v1 Deployment web", "spec: {replicas: 5}")
			s.pause(`Budget share .*desiredHealthy:3`)
		}},
		{"unscalable", 1, func(s *scriptStage) {
			s.create("apps/v1 DaemonSet agent", scriptWorkload("agent", "", ""))
			s.pause(`numberReady:1`)
			s.createBudget("agent", "agent", "maxUnavailable: 1")
			s.pause(`SyncFailed`)
		}},
		{"garbage", 0, func(s *scriptStage) {
			for _, policy := range []string{"back", "fore", "orphan"} {
				s.createOwned(policy, "")
				s.createOwned(policy+"-child", "", policy)
				s.createOwned(policy+"-held", "finalizers: [example.test/hold]", policy+"-child")
			}
			s.createOwned("keeper", "")
			s.createOwned("shared", "", "keeper", "back", "fore")
			s.create("v1 ConfigMap dangling", "metadata: {ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: keeper, uid: other}]}")
			s.create("v1 ConfigMap foreign", "metadata: {ownerReferences: [{apiVersion: example.test/v1, kind: Unknown, name: x, uid: x}]}")
			s.pause(`ConfigMap foreign`)
			s.remove("v1 ConfigMap back", background)
			s.remove("v1 ConfigMap fore", metav1.DeletePropagationForeground)
			s.remove("v1 ConfigMap orphan", metav1.DeletePropagationOrphan)
			s.pause(`ConfigMap fore-child deleting=true finalizers=.foregroundDeletion`)
			s.patch("v1 ConfigMap fore-held", "metadata: {finalizers: null}")
			s.pause(`ConfigMap back-held .*\nConfigMap foreign`)
		}},
		{"namespace", 1, func(s *scriptStage) {
			s.create("apps/v1 StatefulSet db", scriptWorkload("db", "replicas: 1", ""))
			s.createOwned("held", "finalizers: [example.test/hold]")
			s.pause(`readyReplicas:1`)
			s.remove("v1 Namespace $", background)
			s.pause(`^ConfigMap held deleting.*\nNamespace .*Terminating\nNode.*\norder`)
			s.patch("v1 ConfigMap held", "metadata: {finalizers: null}")
			s.pause(`^Node`)
		}},
		{"silentnode", 2, func(s *scriptStage) {
			s.createPod("patient", "nodeName: $-0")
			s.createPod("hasty", "nodeName: $-0, tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 2}]")
			s.pause(`Pod patient .*Ready=True`)
			s.check(s.PowerOff(s.expand("$-0")))
			s.pause(`(?s)unreachable:NoExecute.*Pod hasty deleting.*Pod patient .*Ready=False`)
			s.check(s.PowerOn(s.expand("$-0")))
			s.pause(`Node.*\nPod patient .*Ready=True`)
		}},
		{"lostnode", 2, func(s *scriptStage) {
			s.create("v1 Pod held", "{metadata: {finalizers: [example.test/hold]}, spec: "+scriptPodSpec("one", "nodeName: $-0")+"}")
			s.pause(`Ready=True`)
			s.remove("v1 Node $-0", background)
			s.pause(`DeletionByPodGC,Failed`)
		}},
		{"scheduling", 2, func(s *scriptStage) {
			const large = "initContainers: [{name: large, image: one, resources: {requests: {cpu: 20}}}]"
			term := func(kind string) string {
				return "affinity: {" + kind + ": {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: first}}}]}}"
			}
			s.patch("v1 Node $-1", "spec: {unschedulable: true}")
			s.createPod("first", large)
			s.pause(`Pod first .*on scheduling-0`)
			s.createPod("second", large)
			s.createPod("near", term("podAffinity"))
			s.createPod("far", term("podAntiAffinity"))
			s.createPod("spread", "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]")
			s.createPod("even", "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchExpressions: [{key: app, operator: In, values: [first, even]}]}}]")
			s.pause(`(?s)Pod even .*Unschedulable.*Pod far .*Unschedulable.*Pod second .*Unschedulable`)
			s.patch("v1 Node $-1", "spec: {unschedulable: false}")
			s.pause(`Pod second .*on scheduling-1`)
		}},
		{"volumes", 1, func(s *scriptStage) {
			s.createVolume("small", "1Gi", "")
			s.createVolume("fitting", "3Gi", "")
			s.createVolume("large", "9Gi", "")
			s.pause(`phase:Available`)
			s.create("v1 PersistentVolumeClaim data", "spec: "+scriptClaim)
			s.createPod("user", "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]")
			s.pause(`volume=volumes-fitting`)
			s.remove("v1 PersistentVolumeClaim data", background)
			s.pause(`Claim data .*deleting`)
			s.remove("v1 Pod user", background)
			s.pause(`phase:Released`)
		}},
		{"localvolumes", 2, func(s *scriptStage) {
			s.create("storage.k8s.io/v1 StorageClass $-class", "{provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}")
			s.createVolume("disk", "2Gi", "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [$-1]}]}]}}")
			s.create("v1 PersistentVolumeClaim data", "spec: "+scriptClaim)
			s.pause(`phase:Pending`)
			s.createPod("user", "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]")
			s.pause(`on localvolumes-1`)
		}},
		{"retention", 1, func(s *scriptStage) {
			s.createVolume("a", "2Gi", "")
			s.createVolume("b", "3Gi", "")
			s.pause(`phase:Available`)
			s.create("apps/v1 StatefulSet db", scriptWorkload("db", "replicas: 2, persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}, "+
				"volumeClaimTemplates: [{metadata: {name: data}, spec: "+scriptClaim+"}]", ""))
			s.pause(`Claim data-db-1 .*owner StatefulSet db`)
			s.patch("apps/v1 StatefulSet db", "spec: {replicas: 1}")
			s.pause(`retention-b .*Released`)
			s.remove("apps/v1 StatefulSet db", background)
			s.pause(`retention-a .*Released`)
		}},
	}
}
