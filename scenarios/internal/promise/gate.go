package promise

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// gateClosedSince reports whether a rollout's gate has failed on some node since the given time.
func gateClosedSince(world view, r *v1alpha1.NodeRollout, since time.Time) bool {
	return slices.ContainsFunc(selectedNodes(world, r), func(node *corev1.Node) bool {
		s := postponementOf(world, r, node, v1alpha1.ReasonGateClosed)
		return s != nil && s.At.After(since)
	})
}

// watchGates checks GateHeeded: a node is cordoned or installed only after the gate has
// succeeded there in this hold. After the gate fails, no node is started for a minute.
func watchGates(run *observer) {
	passed := map[rolloutNode]bool{}
	onClaim(run, func(c claim) { delete(passed, c.rolloutNode) })
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if stageOf(after) == v1alpha1.PodStageGate && succeeds(before, after) {
			passed[rolloutNodeOf(after)] = true
		}
	})
	onStateWrite(run, func(e *stateWrite) {
		installs := e.newWork.Order != nil && !e.sameOrder() && e.newWork.Order.Stage == v1alpha1.PodStageInstall
		// The gate no longer applies to a node that is cordoned, may be broken, or has just run an installer.
		past := e.oldWork.Cordoned || mayLeaveNodeBroken(e.oldWork.Failure) || mayLeaveNodeBroken(e.newWork.Failure) || e.oldWork.Order != nil && e.oldWork.Order.Stage == v1alpha1.PodStageInstall
		if (e.cordons() && e.newWork.Order == nil || installs) && !past {
			e.blame("went on with", "went on past the gate", func(_ view, r *v1alpha1.NodeRollout) string {
				if r.Spec.Gate != nil {
					run.Tested()
				}
				return objectIf(r.Spec.Gate != nil && !passed[e.rolloutNode], "the gate had not succeeded there")
			})
		}
		if e.uncordons() {
			delete(passed, e.rolloutNode)
		}
	})
	startRule{
		cause:   "asked a closed gate again too soon",
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return s.Gate != nil },
		objection: func(s nodeStart) string {
			return objectIf(gateClosedSince(s.world, s.rollout, run.Now().Add(time.Second-gateRetryWait)), "the gate had been closed less than a minute before")
		},
	}.watch(run)
}
