package control

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// taintEviction deletes the pods that do not, or no longer, tolerate a NoExecute taint.
type taintEviction struct {
	model.Actor
	queue *model.Queue[string]
	// since holds, by node, when each pod was first seen under such a taint.
	since map[string]map[types.UID]time.Time
}

func startTaintEviction(env *model.Env) {
	t := &taintEviction{Actor: env.As("taint-eviction-controller"), since: map[string]map[types.UID]time.Time{}}
	t.queue = model.NewQueue(t.Actor, t.sync)
	model.Watch(env, model.Node, func(before, node *corev1.Node) {
		switch {
		case node == nil || !slices.ContainsFunc(node.Spec.Taints, isNoExecute):
			if before != nil {
				delete(t.since, before.Name)
			}
		case t.since[node.Name] == nil:
			t.since[node.Name] = map[types.UID]time.Time{}
			fallthrough
		default:
			t.queue.Add(node.Name)
		}
	})
	model.Watch(env, model.Pod, func(_, pod *corev1.Pod) {
		if pod != nil && t.since[pod.Spec.NodeName] != nil {
			t.queue.Add(pod.Spec.NodeName)
		}
	})
}

func isNoExecute(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }

func (t *taintEviction) sync(name string) error {
	node, since := model.Get[*corev1.Node](t.Env, model.Node, "", name), t.since[name]
	if since == nil {
		return nil
	}
	for _, pod := range t.PodsOn(name) {
		limit, limited := toleratedFor(pod, node)
		if !limited || pod.DeletionTimestamp != nil {
			delete(since, pod.UID)
			continue
		}
		if since[pod.UID].IsZero() {
			since[pod.UID] = t.Now()
		}
		if at := since[pod.UID].Add(limit); at.After(t.Now()) {
			t.queue.At(name, at)
		} else if err := t.Disrupt(pod, "DeletionByTaintManager", "Taint manager: deleting due to NoExecute taint"); err != nil {
			return err
		}
	}
	return nil
}

// toleratedFor is how long a pod may stay on a node. If limited is false, it may stay for ever.
func toleratedFor(pod *corev1.Pod, node *corev1.Node) (limit time.Duration, limited bool) {
	for _, taint := range node.Spec.Taints {
		if !isNoExecute(taint) {
			continue
		}
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return model.Tolerates([]corev1.Toleration{t}, &taint) })
		if i < 0 {
			return 0, true
		}
		if seconds := pod.Spec.Tolerations[i].TolerationSeconds; seconds != nil {
			if d := time.Duration(*seconds) * time.Second; !limited || d < limit {
				limit, limited = d, true
			}
		}
	}
	return limit, limited
}
