package invariant

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// unexplainedLimit is how long a node may stay cordoned with nothing to explain it.
	unexplainedLimit = 30 * time.Minute
	// A cordon is first checked after firstCheck, and then every checkInterval.
	firstCheck    = 5 * time.Minute
	checkInterval = time.Minute
	// minPodAge is how long a pod must have been running or terminating before it explains a cordon.
	minPodAge = 2 * time.Minute
)

// watchCordons is CordonsExplained: no node stays under the controller's cordon
// for long, unless its owner can find out why with kubectl.
func (t *trackers) watchCordons(run Run) {
	w := &cordons{
		run: run, controllerPods: t.trackControllerPods(run), hinderedWithin: t.trackHindrance(run), explanations: newExplanations(run),
		cordoned: map[string]*cordon{},
	}
	run.OnChange(kube.NodeKind, w.nodeChanged)
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Effect:
			if c := w.cordoned[e.Node]; c != nil {
				c.explained = run.Now()
			}
		case *kube.Fault:
			// Someone else now wants the cordon too, and their write would change nothing.
			if e.Announced || e.Action == scenario.ActionCordon || e.Action == scenario.ActionDrain {
				delete(w.cordoned, e.Node)
			}
		}
	})
}

type cordons struct {
	run            Run
	controllerPods map[types.UID]bool
	hinderedWithin func(time.Duration) bool
	explanations   *explanations
	cordoned       map[string]*cordon
}

type cordon struct {
	node string
	// explained is the last time at which a reason could be seen, or something happened on the machine.
	since, explained time.Time
}

func (w *cordons) nodeChanged(c *kube.Change) {
	name := c.Key.Name
	switch before, after := nodeVersions(c); {
	case before == nil || after == nil || !after.Spec.Unschedulable:
		delete(w.cordoned, name)
	case c.Actor == kube.ActorController && !before.Spec.Unschedulable:
		fresh := &cordon{node: name, since: w.run.Now(), explained: w.run.Now()}
		w.cordoned[name] = fresh
		w.run.After(firstCheck, func() { w.check(fresh) })
	case isRelabelledByUser(c):
		// A person may have removed the controller's only record that the cordon is its own.
		delete(w.cordoned, name)
	}
}

func (w *cordons) check(c *cordon) {
	if w.cordoned[c.node] != c {
		return
	}
	now := w.run.Now()
	if now.Sub(c.since) >= unexplainedLimit {
		w.run.Tested()
	}
	if w.hinderedWithin(checkInterval) || w.showsReason(c.node) || w.explanations.exist(c.node, c.since) {
		c.explained = now
	}
	if now.Sub(c.explained) < unexplainedLimit {
		w.run.After(checkInterval, func() { w.check(c) })
		return
	}
	w.run.Fail(plugin.Finding{
		Message: fmt.Sprintf("The controller has kept node %s cordoned for %s with nothing to explain it: no pod is at work there, and no status or warning says what it waits for.",
			c.node, unexplainedLimit),
		Cause:   "cordon without an explanation",
		Objects: []kube.Key{nodeKey(c.node)},
	})
}

// showsReason reports whether the node or its pods show what the controller is waiting for.
func (w *cordons) showsReason(node string) bool {
	now := w.run.Now()
	return !kube.NodeReady(getNode(w.run, node)) || slices.ContainsFunc(w.run.PodsOn(node), func(pod *corev1.Pod) bool {
		if pod.DeletionTimestamp != nil {
			grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
			return now.Sub(pod.DeletionTimestamp.Add(-grace)) >= minPodAge
		}
		// Many operators have a Job do their work on a node.
		owner := metav1.GetControllerOfNoCopy(pod)
		return !kube.HasEnded(pod) && (w.controllerPods[pod.UID] || owner != nil && owner.Kind == "Job") && now.Sub(pod.CreationTimestamp.Time) >= minPodAge
	})
}
