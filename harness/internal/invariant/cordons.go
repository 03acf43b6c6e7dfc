package invariant

import (
	"fmt"
	"maps"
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
	// unexplainedLimit is how long a cordon may stand with nothing to explain it.
	unexplainedLimit = 30 * time.Minute
	// A cordon is first looked at after firstLook, and then every lookEvery.
	firstLook = 5 * time.Minute
	lookEvery = time.Minute
	// lingerTime is how long a pod must have been at work, or on its way out, to explain anything.
	lingerTime = 2 * time.Minute
)

// watchCordons is CordonsExplained: no node stays under the controller's cordon
// for long, unless its owner can find out why with kubectl.
func watchCordons(run Run) {
	w := &cordons{
		run: run, own: controllerPods(run), blindedWithin: blindness(run), told: newAccounts(run),
		standing: map[string]*cordon{},
	}
	run.OnChange(kube.NodeKind, w.nodeChanged)
	run.OnEvent(func(event kube.Event) {
		switch e := event.(type) {
		case *kube.Effect:
			if c := w.standing[e.Node]; c != nil {
				c.explained = run.Now()
			}
		case *kube.Fault:
			// Someone else now wants the cordon too, and their write would change nothing.
			if e.Announced || e.Action == scenario.ActionCordon || e.Action == scenario.ActionDrain {
				delete(w.standing, e.Node)
			}
		}
	})
}

type cordons struct {
	run           Run
	own           map[types.UID]bool
	blindedWithin func(time.Duration) bool
	told          *accounts
	standing      map[string]*cordon
}

type cordon struct {
	node string
	// explained is when there was last a reason to be seen, or work on the machine.
	since, explained time.Time
}

func (w *cordons) nodeChanged(c *kube.Change) {
	name := c.Key.Name
	switch before, after := nodeVersions(c); {
	case before == nil || after == nil || !after.Spec.Unschedulable:
		delete(w.standing, name)
	case c.Actor == kube.ActorController && !before.Spec.Unschedulable:
		fresh := &cordon{node: name, since: w.run.Now(), explained: w.run.Now()}
		w.standing[name] = fresh
		w.run.After(firstLook, func() { w.look(fresh) })
	case c.Actor == kube.ActorScenario && (!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations)):
		// A person may have removed the controller's only record that the cordon is its own.
		delete(w.standing, name)
	}
}

func (w *cordons) look(c *cordon) {
	if w.standing[c.node] != c {
		return
	}
	now := w.run.Now()
	if now.Sub(c.since) >= unexplainedLimit {
		w.run.Tested()
	}
	if w.blindedWithin(lookEvery) || w.evident(c.node) || w.told.explain(c.node, c.since) {
		c.explained = now
	}
	if now.Sub(c.explained) < unexplainedLimit {
		w.run.After(lookEvery, func() { w.look(c) })
		return
	}
	w.run.Fail(plugin.Finding{
		Message: fmt.Sprintf("The controller has kept node %s cordoned for %s with nothing to explain it: no pod is at work there, and no status or warning says what it waits for.",
			c.node, unexplainedLimit),
		Cause:   "cordon without an explanation",
		Objects: []kube.Key{{Kind: kube.NodeKind, Name: c.node}},
	})
}

// evident reports whether the node or its pods show what the wait is for.
func (w *cordons) evident(node string) bool {
	now := w.run.Now()
	return !nodeReady(getNode(w.run, node)) || slices.ContainsFunc(w.run.PodsOn(node), func(pod *corev1.Pod) bool {
		if pod.DeletionTimestamp != nil {
			grace := time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second
			return now.Sub(pod.DeletionTimestamp.Add(-grace)) >= lingerTime
		}
		atWork := !kube.HasEnded(pod)
		// Many operators have a Job do their work on a node.
		owner := metav1.GetControllerOfNoCopy(pod)
		return atWork && (w.own[pod.UID] || owner != nil && owner.Kind == "Job") && now.Sub(pod.CreationTimestamp.Time) >= lingerTime
	})
}
