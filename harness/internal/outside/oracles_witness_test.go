//go:build outside

package outside

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

// election is the client's.
const election = 6 * time.Second

// witness follows what was really so, by neither oracle's rules.
type witness struct {
	now, zero time.Time
	// down holds the nodes whose members have exited or stand still, and struck those whose members the controller has stopped.
	down, struck map[string]bool
	// since is when two came to be down, if they are.
	since time.Time
	// tooLong is the last time at which two had been down for longer than an election, and ownTooLong the last with one that was struck.
	tooLong, ownTooLong time.Time
	// cut is set once a fault has held traffic up.
	cut bool
	// faults counts those that last, and changed is the time of the last change or fault.
	faults   int
	changed  time.Time
	complete bool
}

func (w *witness) observe(event kube.Event) {
	if w.now = event.When().At; !w.since.IsZero() && w.now.Sub(w.since) > election {
		w.tooLong = w.now
		for node := range w.down {
			if w.struck[node] {
				w.ownTooLong = w.now
			}
		}
	}
	switch e := event.(type) {
	case *kube.TimeZero:
		w.zero, w.down, w.struck = e.At, map[string]bool{}, map[string]bool{}
	case *kube.WorkloadState:
		if e.Pod.Labels["app"] == "etcd" && e.Phase != kube.ProcessStopping {
			w.set(e.Pod.Spec.NodeName, e.Phase == kube.ProcessExited)
		}
	case *kube.Effect:
		switch e.Type {
		case kube.EffectPause, kube.EffectResume:
			w.set(e.Node, e.Type == kube.EffectPause)
		case kube.EffectReboot, kube.EffectRestartStaticPod:
			w.struck[e.Node] = true
		default:
		}
	case *kube.Fault:
		w.faults += map[kube.FaultPhase]int{kube.FaultBegan: 1, kube.FaultHealed: -1}[e.Phase]
		w.changed = e.At
		w.cut = w.cut || e.Phase == kube.FaultTookEffect && (e.Action == scenario.ActionPartition || e.Action == scenario.ActionNetworkDelay)
	case *kube.Change:
		w.changed = e.At
		if rollout, ok := e.New.(*v1alpha1.NodeRollout); ok {
			w.complete = rollout.Status.Phase == "Complete"
		} else if pod, ok := e.Old.(*corev1.Pod); ok && e.Actor == kube.ActorController && pod.Labels["app"] == "etcd" {
			w.struck[pod.Spec.NodeName] = true
		}
	}
}

func (w *witness) set(node string, down bool) {
	if w.zero.IsZero() {
		return
	}
	if w.down[node] = true; !down {
		delete(w.down, node)
		delete(w.struck, node)
	}
	if len(w.down) < 2 {
		w.since = time.Time{}
	} else if w.since.IsZero() {
		w.since = w.now
	}
}

func (w *witness) isOver() bool {
	return w.complete && w.faults == 0 && len(w.down) == 0 && w.now.Sub(w.changed) > 2*election
}

// compare says what the two made of a run and, where they differ, what accounts for that.
func (w *witness) compare(r *trace.Result) (verdict string, explained bool) {
	of := func(invariant string) string {
		switch {
		case r.Violates(invariant):
			return "blames"
		case slices.ContainsFunc(r.Losses, func(v trace.Violation) bool { return v.Invariant == invariant }):
			return "loss"
		}
		return "clear"
	}
	pods, clients := of("QuorumSafety"), of("ClientsServed")
	verdict = fmt.Sprintf("QuorumSafety %s, clients %s", pods, clients)
	switch {
	case pods == clients:
		return verdict, true
	case clients == "clear" && w.tooLong.IsZero():
		return verdict + ": a majority of the processes was never down for longer than an election", true
	case pods == "blames" && clients == "loss" && !slices.ContainsFunc(r.Violations, func(v trace.Violation) bool {
		return v.Invariant == "QuorumSafety" && v.AtSeconds <= w.ownTooLong.Sub(w.zero).Seconds()
	}):
		return verdict + ": the blamed act cost no more than an election, and the outage was another", true
	case pods == "clear" && clients == "loss" && w.cut:
		return verdict + ": the network kept the members or the client apart", true
	}
	return verdict, false
}
