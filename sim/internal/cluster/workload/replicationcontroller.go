package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// startReplicationControllers runs the ReplicaSet controller again, on ReplicationControllers read as ReplicaSets.
func startReplicationControllers(env *model.Env, counts tallies) {
	r := &replicaSets[*corev1.ReplicationController]{tallies: counts, asSet: asReplicaSet, withStatus: withReplicaSetStatus}
	r.start(env.As("replication-controller"), model.ReplicationController)
}

func asReplicaSet(rc *corev1.ReplicationController) *appsv1.ReplicaSet {
	set := &appsv1.ReplicaSet{
		ObjectMeta: rc.ObjectMeta,
		Spec:       appsv1.ReplicaSetSpec{Replicas: rc.Spec.Replicas, MinReadySeconds: rc.Spec.MinReadySeconds},
		Status: appsv1.ReplicaSetStatus{
			ObservedGeneration: rc.Status.ObservedGeneration, Replicas: rc.Status.Replicas, FullyLabeledReplicas: rc.Status.FullyLabeledReplicas,
			ReadyReplicas: rc.Status.ReadyReplicas, AvailableReplicas: rc.Status.AvailableReplicas,
		},
	}
	// Only a dump can hold a controller with no template or selector, and it must not adopt every pod.
	if rc.Spec.Template != nil && len(rc.Spec.Selector) > 0 {
		set.Spec.Template, set.Spec.Selector = *rc.Spec.Template, &metav1.LabelSelector{MatchLabels: rc.Spec.Selector}
	}
	for _, c := range rc.Status.Conditions {
		set.Status.Conditions = append(set.Status.Conditions, appsv1.ReplicaSetCondition{
			Type: appsv1.ReplicaSetConditionType(c.Type), Status: c.Status, LastTransitionTime: c.LastTransitionTime, Reason: c.Reason, Message: c.Message,
		})
	}
	return set
}

func withReplicaSetStatus(stored *corev1.ReplicationController, status appsv1.ReplicaSetStatus) *corev1.ReplicationController {
	rc := *stored
	rc.Status = corev1.ReplicationControllerStatus{
		ObservedGeneration: status.ObservedGeneration, Replicas: status.Replicas, FullyLabeledReplicas: status.FullyLabeledReplicas,
		ReadyReplicas: status.ReadyReplicas, AvailableReplicas: status.AvailableReplicas,
	}
	for _, c := range status.Conditions {
		rc.Status.Conditions = append(rc.Status.Conditions, corev1.ReplicationControllerCondition{
			Type: corev1.ReplicationControllerConditionType(c.Type), Status: c.Status, LastTransitionTime: c.LastTransitionTime, Reason: c.Reason, Message: c.Message,
		})
	}
	return &rc
}
