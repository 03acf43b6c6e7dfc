package decision

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// nodePodTimeout is how long a static pod or a DaemonSet's has to be ready again after a change.
const nodePodTimeout = 5 * time.Minute

// recordInEffect records that the staged revision is now what the node runs.
func (t *transition) recordInEffect() Step {
	if s := t.Record.Staged; s != nil {
		t.Record = nodestate.Record{Revision: s.Revision, Content: s.Content, Unfinished: true, NodePods: t.Record.NodePods, RepeatedRevision: t.Record.RepeatedRevision, Spare: t.Work.Spare}
	}
	t.Work.Order, t.Work.Interrupted, t.Work.DaemonSetsBlocked = nil, t.Now, false
	t.clearFailure()
	t.endDrain()
	return t.next()
}

// finishing verifies the node, uncordons it, waits for the disturbed pods, soaks it, and releases it.
func (t *transition) finishing() Step {
	t.restoreNodePods()
	if !kube.NodeReady(t.Node) {
		t.Work.SoakStart = time.Time{}
		t.failIfStillDown(t.Work.Interrupted)
		if t.waitedLong() {
			return t.notReady()
		}
		return t.wait(poll)
	}
	if verified := t.Work.Stage == nodestate.StageSettling || t.Work.Stage == nodestate.StageSoaking; t.Spec.Verify != nil && !verified {
		return t.verifying()
	}
	t.clearFailure()
	t.uncordon()
	t.Work.Stage = nodestate.StageSettling
	if step, ok := t.podsRecovered(poll); !ok {
		step.Work.SoakStart, step.Work.Failure = time.Time{}, t.nodePodFailure()
		return step
	}
	if soak := t.soak(); soak > 0 {
		// A node that crashes can be back before it is seen as NotReady.
		if boot := t.Node.Status.NodeInfo.BootID; t.Work.SoakStart.IsZero() || t.Work.SoakStart.Before(t.Work.Interrupted) || boot != t.Work.SoakBoot {
			t.Work.SoakStart, t.Work.SoakBoot = t.Now, boot
		}
		if left := t.Work.SoakStart.Add(soak).Sub(t.Now); left > 0 {
			t.Work.Stage = nodestate.StageSoaking
			return t.wait(requeue.Sooner(left, slowPoll))
		}
	}
	t.Record.Unfinished, t.Record.NotBefore, t.Record.Finished, t.Record.RepeatedRevision = false, time.Time{}, t.Now.Truncate(time.Second), 0
	return t.release()
}

// soak is how long the node must stay Ready. By default the first nodes of a revision soak for a
// minute, since a pod in a crash loop shows as ready between crashes.
func (t *transition) soak() time.Duration {
	if t.Spec.Soak == nil && t.NoCanaryYet && slices.ContainsFunc(t.Work.Members, nodestate.Member.BelongsToNode) {
		return time.Minute
	}
	return duration(t.Spec.Soak, 0)
}

func (t *transition) verifying() Step {
	switch {
	case t.Intent == Paused:
		return t.blocked(v1alpha1.ReasonPaused, "the node stays cordoned until the rollout is resumed and verify has run", slowPoll)
	case t.Now.Before(t.Work.NotBefore):
		return t.backingOff()
	}
	return t.orderCheck(v1alpha1.PodStageVerify, nodestate.StageVerifying)
}

// waitedLong reports whether the wait has lasted long enough for status to show it.
func (t *transition) waitedLong() bool {
	return t.Now.Sub(t.Work.Started) >= blockedAfter && t.Now.Sub(t.Work.Interrupted) >= blockedAfter
}

// podsRecovered reports whether the pods that were disturbed are ready again. If not, it returns the step that waits.
func (t *transition) podsRecovered(retry time.Duration) (Step, bool) {
	if t.Now.Before(t.Work.ReadinessStaleUntil) {
		return t.waitUntil(t.Work.ReadinessStaleUntil), false
	}
	for _, m := range t.Work.Members {
		if !t.recovered(m) {
			return t.awaitMember(m, retry), false
		}
	}
	if step, ok := t.replacementsReady(retry); !ok {
		return step, false
	}
	return t.balancersCaughtUp(t.Work.RejoinedBalancers)
}

func (t *transition) awaitMember(m nodestate.Member, retry time.Duration) Step {
	if t.waitedLong() {
		return t.blocked(v1alpha1.ReasonMembersNotReady, describeMember(m)+" is not ready again", retry)
	}
	return t.wait(retry)
}

// nodePodFailure returns a failure if a DaemonSet or static pod, such as the network's, has stayed unready on a Ready node.
func (t *transition) nodePodFailure() nodestate.Cause {
	for _, m := range t.Work.Members {
		if m.BelongsToNode() && t.Now.Sub(t.Work.Interrupted) >= nodePodTimeout && !t.recovered(m) {
			cause := nodestate.Cause{Reason: v1alpha1.ReasonDaemonSetNotReady, Message: describeMember(m) + " was ready before the change, and no longer is"}
			if m.Static {
				cause.Reason = v1alpha1.ReasonStaticPodNotReady
			}
			return cause
		}
	}
	return nodestate.Cause{}
}
