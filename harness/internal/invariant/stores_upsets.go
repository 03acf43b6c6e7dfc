package invariant

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// recovery is how long an upset still excuses the controller once it is over, since those whom it cut off try again ever less often.
const recovery = 30 * time.Second

// upset is something of the scenario's doing that may keep clients from a store whose members all run: a fault, or an object that a step touched.
type upset struct {
	fault  int
	object kube.Key
}

// setUpset begins an upset, or renews one that was nearly over.
func (w *stores) setUpset(u upset) {
	for _, s := range w.all {
		defer s.reconsider()()
	}
	w.upsets[u]++
}

func (w *stores) endUpset(u upset) {
	renewals := w.upsets[u]
	w.run.After(recovery, func() {
		for _, s := range w.all {
			defer s.reconsider()()
		}
		if w.upsets[u] == renewals {
			delete(w.upsets, u)
		}
	})
}

func (w *stores) faultChanged(f *kube.Fault) {
	switch u := (upset{fault: f.ID}); {
	case f.Phase == kube.FaultHealed:
		w.endUpset(u)
	// Nothing tells when these two bite.
	case f.Phase == kube.FaultTookEffect && w.reaches(f), f.Action == scenario.ActionCustom, f.Action == scenario.ActionClockSkew && w.reaches(f):
		w.setUpset(u)
	}
}

// reaches reports whether a fault may hinder clients in some other way than by stopping a member.
func (w *stores) reaches(f *kube.Fault) bool {
	strikes := func(picks func(*corev1.Pod) bool) bool {
		for _, pod := range w.running {
			if (f.Node == "" || pod.Spec.NodeName == f.Node) && (f.Object.Namespace == "" || pod.Namespace == f.Object.Namespace) && picks(pod.Pod) {
				return true
			}
		}
		return false
	}
	switch f.Action {
	case scenario.ActionPartition:
		return true
	case scenario.ActionNetworkDelay:
		// An election takes only a few round trips.
		delay := w.run.Scenario().Steps[f.ID].NetworkDelay.Delay
		return slices.ContainsFunc(w.all, func(s *store) bool { return 100*delay >= s.election })
	case scenario.ActionPauseNode, scenario.ActionFailPods, scenario.ActionNotReady, scenario.ActionClockSkew:
		return strikes(func(*corev1.Pod) bool { return true })
	case scenario.ActionRebootNode, scenario.ActionBadReboot, scenario.ActionDrain, scenario.ActionAutoscaler:
		return strikes(w.isGoBetween)
	}
	return false
}

// isGoBetween picks a client, a proxy or any other workload that is no store's member.
func (w *stores) isGoBetween(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(w.all, func(s *store) bool { return s.q.has(pod, s.q.selector) })
}

var routeKinds = []schema.GroupKind{{Kind: "Service"}, {Kind: "Endpoints"}, {Group: "discovery.k8s.io", Kind: "EndpointSlice"}}

// followRoutes takes a step's edit of the way to a store for an upset. A Service that it has deleted is one until it is back.
func (w *stores) followRoutes(c *kube.Change) {
	u, pod := upset{fault: -1, object: c.Key}, w.running[c.Key]
	isRoute := slices.Contains(routeKinds, c.Key.Kind)
	byStep := w.started && c.Actor == kube.ActorScenario && c.Old != nil
	if byStep && (isRoute || pod != nil && w.isGoBetween(pod.Pod)) || c.Old == nil && w.upsets[u] > 0 {
		if w.setUpset(u); c.New != nil || !isRoute {
			w.endUpset(u)
		}
	}
}
