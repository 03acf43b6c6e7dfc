package invariant

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// More than roundLimit rounds of evictions within roundWindow are taken to be an endless loop.
const (
	roundLimit  = 10
	roundWindow = time.Hour
)

// watchEvictions is EvictionsEnd: the controller does not keep evicting the pods
// that a workload keeps putting back on one node. Quiescence cannot see this,
// since each new pod is an outside change.
func (t *trackers) watchEvictions(run Run) {
	w := &evictions{run: run, rounds: map[string]map[kube.Key][]time.Time{}}
	own := t.trackControllerPods(run)
	run.OnChange(kube.PodKind, func(c *kube.Change) {
		if c.Actor == kube.ActorController && kubeobj.BeginsRemoval(c) && !own[c.Old.GetUID()] {
			w.removed(c.Old.(*corev1.Pod))
		}
	})
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Step:
			clear(w.rounds)
		case *kube.Effect:
			// The drain has served its purpose.
			if e.Type == kube.EffectReboot || e.Type == kube.EffectRestartService {
				delete(w.rounds, e.Node)
			}
		}
	})
}

type evictions struct {
	run Run
	// rounds holds, by node and workload, when each round began. A round begins
	// with the eviction of a pod that was made after the last round began.
	rounds map[string]map[kube.Key][]time.Time
}

func (w *evictions) removed(pod *corev1.Pod) {
	node, now := getNode(w.run, pod.Spec.NodeName), w.run.Now()
	// Replacing a pod that is broken anyway is a repair, unless it is part of a drain.
	if node == nil || !node.Spec.Unschedulable && !kube.PodServing(pod) {
		return
	}
	workload := podKey(pod)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		workload.Kind.Kind, workload.Name = owner.Kind, owner.Name
	}
	if w.rounds[node.Name] == nil {
		w.rounds[node.Name] = map[kube.Key][]time.Time{}
	}
	rounds := w.rounds[node.Name][workload]
	if len(rounds) > 0 {
		if !pod.CreationTimestamp.After(rounds[len(rounds)-1]) {
			return
		}
		w.run.Tested()
	}
	rounds = append(rounds, now)
	for now.Sub(rounds[0]) > roundWindow {
		rounds = rounds[1:]
	}
	if len(rounds) > roundLimit {
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller keeps evicting or deleting the pods of %s from node %s, where they keep coming back: more than %d times in an hour.",
				workload, node.Name, roundLimit),
			Cause:   "evicts without end",
			Objects: []kube.Key{podKey(pod), nodeKey(node.Name)},
		})
		rounds = nil
	}
	w.rounds[node.Name][workload] = rounds
}
