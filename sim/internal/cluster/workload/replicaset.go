package workload

import (
	"cmp"
	"errors"
	"math/bits"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// replicaSets keeps a number of identical pods for each owner of type O.
type replicaSets[O client.Object] struct {
	*controller[O, *corev1.Pod]
	tallies tallies
	// asSet reads an owner, and withStatus makes a shallow copy of it to write.
	asSet      func(O) *appsv1.ReplicaSet
	withStatus func(O, appsv1.ReplicaSetStatus) O
}

func startReplicaSets(env *model.Env, counts tallies) {
	r := &replicaSets[*appsv1.ReplicaSet]{
		tallies: counts,
		asSet:   func(set *appsv1.ReplicaSet) *appsv1.ReplicaSet { return set },
		withStatus: func(stored *appsv1.ReplicaSet, status appsv1.ReplicaSetStatus) *appsv1.ReplicaSet {
			set := *stored
			set.Status = status
			return &set
		},
	}
	r.start(env.As("replicaset-controller"), model.ReplicaSet)
}

func (r *replicaSets[O]) start(actor model.Actor, kind schema.GroupVersionKind) {
	r.controller = newController[*corev1.Pod](actor, kind, model.Pod,
		func(owner O) *metav1.LabelSelector { return r.asSet(owner).Spec.Selector }, r.sync)
	// The controller has already counted its own writes, and no longer counts a terminating pod.
	r.ignores = func(c *kube.Change) bool {
		return r.selectors.Empty() || c.Actor == r.Name || c.Old != nil && c.Old.GetDeletionTimestamp() != nil || countsTheSame(c)
	}
}

func isInactive(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || kube.HasEnded(pod) }

func replicasOf(set *appsv1.ReplicaSet) int32 { return ptr.Deref(set.Spec.Replicas, 1) }

func (r *replicaSets[O]) activePods(owner O) []*corev1.Pod {
	return slices.DeleteFunc(r.children(owner), isInactive)
}

func (r *replicaSets[O]) sync(owner O) error {
	var failure error
	set := r.asSet(owner)
	counted := r.tallies.of(set, func() []*corev1.Pod { return r.children(owner) })
	reason, surplus := "FailedCreate", int(counted.active-replicasOf(set))
	switch {
	case set.DeletionTimestamp != nil:
	case surplus > 0:
		reason = "FailedDelete"
		pods := r.activePods(owner)
		sortForDeletion(pods, r.Now())
		for i := 0; i < surplus && failure == nil; i++ {
			failure = r.Delete(pods[i])
		}
	default:
		for i := surplus; i < 0 && failure == nil; i++ {
			failure = r.makePod(owner, r.newPod(owner, &set.Spec.Template))
		}
		failure = model.IgnoreTerminating(failure)
	}
	return errors.Join(failure, r.report(owner, counted, reason, failure))
}

func (r *replicaSets[O]) report(owner O, counted *tally, reason string, failure error) error {
	stored := r.asSet(owner)
	old := &stored.Status
	status := appsv1.ReplicaSetStatus{
		ObservedGeneration: stored.Generation, Replicas: counted.active, FullyLabeledReplicas: counted.labelled,
		ReadyReplicas: counted.ready, AvailableReplicas: counted.ready,
	}
	if wait := stored.Spec.MinReadySeconds; wait > 0 {
		status.AvailableReplicas = 0
		for _, pod := range r.activePods(owner) {
			status.AvailableReplicas += count(r.available(owner, pod, wait))
		}
	}
	if failure != nil {
		if status.Conditions = old.Conditions; len(old.Conditions) == 0 {
			status.Conditions = []appsv1.ReplicaSetCondition{{
				Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, LastTransitionTime: r.Timestamp(),
				Reason: reason, Message: cmp.Or(errors.Unwrap(failure), failure).Error(),
			}}
		}
	}
	if status.ObservedGeneration == old.ObservedGeneration && status.Replicas == old.Replicas &&
		status.ReadyReplicas == old.ReadyReplicas && status.AvailableReplicas == old.AvailableReplicas &&
		status.FullyLabeledReplicas == old.FullyLabeledReplicas && len(status.Conditions) == len(old.Conditions) {
		return nil
	}
	return r.writeStatus(r.withStatus(owner, status))
}

func hasLabels(have, want map[string]string) bool {
	for key, value := range want {
		if got, ok := have[key]; !ok || got != value {
			return false
		}
	}
	return true
}

// sortForDeletion puts first the pods whose loss matters least. Ages within a
// factor of two count as equal, so that the newest pod is not always the one to go.
func sortForDeletion(pods []*corev1.Pod, now time.Time) {
	crowding := map[string]int{}
	for _, pod := range pods {
		crowding[pod.Spec.NodeName]++
	}
	progress := func(pod *corev1.Pod) int32 {
		return count(pod.Spec.NodeName != "") + count(pod.Status.Phase == corev1.PodRunning) + count(kube.PodReady(pod))
	}
	cost := func(pod *corev1.Pod) int {
		n, _ := strconv.Atoi(cmp.Or(pod.Annotations[corev1.PodDeletionCost], "0"))
		return n
	}
	age := func(pod *corev1.Pod) int { return bits.Len64(uint64(max(0, now.Sub(pod.CreationTimestamp.Time)))) }
	slices.SortFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(progress(a), progress(b)), cmp.Compare(cost(a), cost(b)),
			cmp.Compare(crowding[b.Spec.NodeName], crowding[a.Spec.NodeName]), cmp.Compare(age(a), age(b)), cmp.Compare(a.UID, b.UID))
	})
}
