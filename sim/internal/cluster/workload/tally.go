package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
	"github.com/quorate-dev/quorate/sim/kube"
)

// tally counts the pods of one generation of a ReplicaSet as they change, so that a sync need not read them all.
type tally struct {
	set                     *appsv1.ReplicaSet
	active, ready, labelled int32
}

func (t *tally) add(pod *corev1.Pod, by int32) {
	if pod.Namespace == t.set.Namespace && !isInactive(pod) {
		t.active += by
		t.ready += by * count(kube.PodReady(pod))
		t.labelled += by * count(hasLabels(pod.Labels, t.set.Spec.Template.Labels))
	}
}

type tallies map[types.UID]*tally

func keepTallies(env *model.Env) tallies {
	all := tallies{}
	model.Watch(env, model.Pod, func(before, after *corev1.Pod) {
		all.add(before, -1)
		all.add(after, +1)
	})
	forget := func(c *kube.Change) {
		if c.Old != nil && (c.New == nil || c.New.GetGeneration() != c.Old.GetGeneration()) {
			delete(all, c.Old.GetUID())
		}
	}
	env.WatchKind(model.ReplicaSet, forget)
	env.WatchKind(model.ReplicationController, forget)
	return all
}

func (all tallies) add(pod *corev1.Pod, by int32) {
	if pod == nil {
		return
	}
	if ref := metav1.GetControllerOfNoCopy(pod); ref != nil && all[ref.UID] != nil {
		all[ref.UID].add(pod, by)
	}
}

// of returns a ReplicaSet's tally, which is kept up to date from then on.
func (all tallies) of(set *appsv1.ReplicaSet, pods func() []*corev1.Pod) *tally {
	t := all[set.UID]
	if t == nil {
		t = &tally{set: set}
		for _, pod := range pods() {
			t.add(pod, +1)
		}
		all[set.UID] = t
	}
	return t
}
