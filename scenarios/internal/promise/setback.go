package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	gateRest         = time.Minute
	firstDrainRest   = 30 * time.Minute
	longestDrainRest = 8 * time.Hour
)

// setbackOf returns a node's setback of this kind, if it is one under the rollout's present spec.
func setbackOf(world view, r *v1alpha1.NodeRollout, node *corev1.Node, reason string) *nodestate.Postponement {
	if s := recordOn(world, node, r.Name).Postponed; s != nil && s.Reason == reason && s.Generation == r.Generation {
		if rev := latest(world, r); rev != nil && s.Revision == rev.Spec.Revision {
			return s
		}
	}
	return nil
}

// timedOut lists the nodes whose last drain did.
func timedOut(world view, r *v1alpha1.NodeRollout) []*corev1.Node {
	if length(r.Spec.Drain.Timeout) == 0 {
		return nil
	}
	return slices.DeleteFunc(selected(world, r), func(node *corev1.Node) bool { return setbackOf(world, r, node, v1alpha1.ReasonDrainTimeout) == nil })
}

// resting reports whether a node whose drain timed out must still wait at some time.
func resting(world view, r *v1alpha1.NodeRollout, node *corev1.Node, at time.Time) bool {
	s := setbackOf(world, r, node, v1alpha1.ReasonDrainTimeout)
	if s == nil {
		return false
	}
	if s.Pod != nil {
		if pod := getPod(world, s.Pod.Namespace, s.Pod.Name); pod == nil || pod.UID != s.Pod.UID || kube.HasEnded(pod) {
			return false
		}
	}
	rest := firstDrainRest
	for range s.Tries - 1 {
		rest = min(2*rest, longestDrainRest)
	}
	return at.Before(s.At.Add(rest))
}

// closedSince reports whether a rollout's gate has turned a node away since some time.
func closedSince(world view, r *v1alpha1.NodeRollout, since time.Time) bool {
	return slices.ContainsFunc(selected(world, r), func(node *corev1.Node) bool {
		s := setbackOf(world, r, node, v1alpha1.ReasonGateClosed)
		return s != nil && s.At.After(since)
	})
}

// watchGates is GateHeeded: a node is cordoned or installed only once the gate has succeeded
// there in this hold, and after a closure no node is put to the gate for a minute.
func watchGates(run *observer) {
	passed := map[job]bool{}
	onClaim(run, func(c claim) { delete(passed, c.job) })
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if stageOf(after) == v1alpha1.PodStageGate && succeeds(before, after) {
			passed[jobOf(after)] = true
		}
	})
	onRewrite(run, func(e *rewrite) {
		installs := e.is.Order != nil && !e.sameOrder() && e.is.Order.Stage == v1alpha1.PodStageInstall
		// A node that is broken, or has had its installer this instant, is past the gate.
		past := e.was.Cordoned || broken(e.was.Failure) || broken(e.is.Failure) || e.was.Order != nil && e.was.Order.Stage == v1alpha1.PodStageInstall
		if (e.cordons() && e.is.Order == nil || installs) && !past {
			e.blame("went on with", "went on past the gate", func(_ view, r *v1alpha1.NodeRollout) string {
				if r.Spec.Gate != nil {
					run.Tested()
				}
				return when(r.Spec.Gate != nil && !passed[e.job], "the gate had not succeeded there")
			})
		}
		if e.uncordons() {
			delete(passed, e.job)
		}
	})
	gate{
		cause:   "asked a closed gate again too soon",
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return s.Gate != nil },
		objects: func(s start) string {
			return when(closedSince(s.world, s.rollout, run.Now().Add(time.Second-gateRest)), "the gate had been closed less than a minute before")
		},
	}.watch(run)
}
