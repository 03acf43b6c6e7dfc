package explore

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/invariant"
	"github.com/quorate-dev/quorate/harness/internal/kubeobj"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// This file holds the runs of a sweep that need more than one fault.

// lostAndLagging loses the reply to each create call, and keeps the new object out of the cache too.
func (v *survey) lostAndLagging() (runs [][]scenario.Step) {
	committed := slices.DeleteFunc(slices.Clone(v.calls), func(call *kube.Call) bool { return !call.Committed })
	for i, w := range v.writes() {
		if kind := committed[i].Request.Kind.GroupKind(); w.Verb == kube.Create && w.Subresource == "" && v.watched[kind] {
			runs = append(runs, []scenario.Step{failing(w.Call, scenario.LostReply), v.lagFrom(committed[i].At.Sub(v.zero), kind)})
		}
	}
	return runs
}

// mixedViews restart the controller with a cache from before each edit. The edited kind stays stale while the other kinds
// catch up.
func (v *survey) mixedViews() (runs [][]scenario.Step) {
	for _, c := range v.seen() {
		if at := v.lateRestart(); c.Actor == kube.ActorScenario && c.Old != nil {
			runs = append(runs, []scenario.Step{
				restartOn(max(c.At.Sub(v.zero)-time.Millisecond, 0).Truncate(time.Millisecond), at),
				{At: at, WatchBreak: &scenario.WatchBreak{Kind: v.nameOf(c.Key.Kind), For: lagTime}},
			})
		}
	}
	return runs
}

// unseenRecreations hide that the user deletes an object and creates it again. One run breaks the watch on the object's own
// kind. Another breaks the watches on the kinds whose objects are deleted with it.
func (v *survey) unseenRecreations() (runs [][]scenario.Step) {
	changes, deleted := v.seen(), map[kube.Key]int{}
	for i, c := range changes {
		if c.Actor != kube.ActorScenario {
			continue
		}
		first, wasDeleted := deleted[c.Key]
		if c.Verb == kube.Delete {
			deleted[c.Key] = i
		}
		if !wasDeleted || c.Old != nil {
			continue
		}
		from := max(changes[first].At.Sub(v.zero)-1, 0).Truncate(time.Millisecond)
		hide := func(kind schema.GroupKind) scenario.Step {
			return scenario.Step{At: from, WatchBreak: &scenario.WatchBreak{Kind: v.nameOf(kind), For: (c.At.Sub(v.zero) - from + lagTime).Truncate(time.Second)}}
		}
		hidden, others := map[schema.GroupKind]bool{c.Key.Kind: true}, []scenario.Step(nil)
		for _, gone := range changes[first:i] {
			if kind := gone.Key.Kind; gone.New == nil && !hidden[kind] {
				hidden[kind], others = true, append(others, hide(kind))
			}
		}
		if runs = append(runs, []scenario.Step{hide(c.Key.Kind)}); len(others) > 0 {
			runs = append(runs, others)
		}
	}
	return runs
}

// failingPeers make another member of a quorum fail just before the controller takes a member down, while its cache lags.
func (v *survey) failingPeers() (runs [][]scenario.Step) {
	for i, c := range v.changes {
		pod, isPod := c.Old.(*corev1.Pod)
		if !isPod || c.Actor != kube.ActorController || !kubeobj.BeginsRemoval(c) {
			continue
		}
		peer := v.peerOf(v.worldAfter(i), pod)
		if peer == nil {
			continue
		}
		fail := &scenario.FailPods{Namespace: peer.Namespace, Selector: selectorOf(peer), Node: peer.Spec.NodeName, Mode: kube.FailNotReady, For: 2 * lagTime}
		// If a change to a pod triggers the deletion, the lag delays the deletion too. The second timing lets the peer fail
		// after that change.
		at := c.At.Sub(v.zero)
		for _, t := range [][2]time.Duration{{at - 3*time.Second, at - 3*time.Second}, {at - 100*time.Millisecond, at + time.Second}} {
			runs = append(runs, []scenario.Step{v.lagFrom(t[0], kube.PodKind), {At: max(t[1], 0).Truncate(time.Millisecond), FailPods: fail}})
		}
	}
	return runs
}

// peerOf returns another ready member of a quorum that a pod is in, or nil.
func (v *survey) peerOf(world *kube.Store, pod *corev1.Pod) *corev1.Pod {
	for _, q := range invariant.QuorumsIn(world, v.subject.Plugin, v.base) {
		if q.Namespace != pod.Namespace || !q.Selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		for _, obj := range world.List(kube.PodKind, q.Namespace, q.Selector) {
			peer := obj.(*corev1.Pod)
			apart := peer.Spec.NodeName != pod.Spec.NodeName || !maps.Equal(selectorOf(peer).MatchLabels, selectorOf(pod).MatchLabels)
			if apart && kube.PodServing(peer) {
				return peer
			}
		}
	}
	return nil
}

// selectorOf selects a pod and its siblings. It leaves out the labels whose values depend on the seed.
func selectorOf(pod *corev1.Pod) *metav1.LabelSelector {
	kept := maps.Clone(pod.Labels)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return strings.Contains(key, "uid") || strings.Contains(key, "hash") || strings.Contains(key, "revision")
	})
	return &metav1.LabelSelector{MatchLabels: kept}
}
