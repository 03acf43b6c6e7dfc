package invariant

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// recoveryGrace is how long a disturbance still excuses the controller after it
// has ended, since clients and members retry with a backoff.
const recoveryGrace = 30 * time.Second

// disturbance is a fault, or a step's edit of an object, that may keep clients from a store even though all its members run.
type disturbance struct {
	fault  int
	object kube.Key
}

// beginDisturbance begins a disturbance, or renews one that was about to end.
func (w *stores) beginDisturbance(u disturbance) {
	for _, s := range w.all {
		defer s.updateBlame()()
	}
	w.disturbances[u]++
}

func (w *stores) endDisturbance(u disturbance) {
	renewals := w.disturbances[u]
	w.run.After(recoveryGrace, func() {
		for _, s := range w.all {
			defer s.updateBlame()()
		}
		if w.disturbances[u] == renewals {
			delete(w.disturbances, u)
		}
	})
}

func (w *stores) faultChanged(f *kube.Fault) {
	switch u := (disturbance{fault: f.ID}); {
	case f.Phase == kube.FaultHealed:
		w.endDisturbance(u)
	// A custom fault and a clock skew do not report when they really take effect.
	case f.Phase == kube.FaultTookEffect && w.hindersClients(f), f.Action == scenario.ActionCustom, f.Action == scenario.ActionClockSkew && w.hindersClients(f):
		w.beginDisturbance(u)
	}
}

// hindersClients reports whether a fault may hinder clients in some other way than by stopping a member.
func (w *stores) hindersClients(f *kube.Fault) bool {
	affects := func(picks func(*corev1.Pod) bool) bool {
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
		return affects(func(*corev1.Pod) bool { return true })
	case scenario.ActionRebootNode, scenario.ActionBadReboot, scenario.ActionDrain, scenario.ActionAutoscaler:
		return affects(w.isNonMember)
	}
	return false
}

// isNonMember reports whether a pod is a client, a proxy or any other workload that is no member of a store.
func (w *stores) isNonMember(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(w.all, func(s *store) bool { return s.q.has(pod, s.q.selector) })
}

var routeKinds = []schema.GroupKind{kube.ServiceKind, {Kind: "Endpoints"}, kube.EndpointSliceKind}

// followRoutes treats a step's edit of a Service, its endpoints or a proxy as a disturbance. The
// deletion of a Service or its endpoints lasts until the object is back.
func (w *stores) followRoutes(c *kube.Change) {
	u, pod := disturbance{fault: -1, object: c.Key}, w.running[c.Key]
	isRoute := slices.Contains(routeKinds, c.Key.Kind)
	byStep := w.started && c.Actor == kube.ActorScenario && c.Old != nil
	if byStep && (isRoute || pod != nil && w.isNonMember(pod.Pod)) || c.Old == nil && w.disturbances[u] > 0 {
		if w.beginDisturbance(u); c.New != nil || !isRoute {
			w.endDisturbance(u)
		}
	}
}
