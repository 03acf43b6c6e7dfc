package decision

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/kube"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// daemonPatience is how long a static pod or a DaemonSet's has to be ready again after a change.
const daemonPatience = 5 * time.Minute

// takingEffect records that the staged revision is now what the node runs.
func (t *turn) takingEffect() Step {
	if s := t.record.Staged; s != nil {
		t.record = nodestate.Record{Revision: s.Revision, Content: s.Content, Unfinished: true, Daemons: t.record.Daemons, Repeats: t.record.Repeats, Spare: t.work.Spare}
	}
	t.work.Order, t.work.Interrupted, t.work.Barred = nil, t.Now, false
	t.succeed()
	t.endDrain()
	return t.next()
}

// finishing verifies, uncordons, waits for the members, soaks, and gives the node back.
func (t *turn) finishing() Step {
	t.recallDaemons()
	if !kube.NodeReady(t.Node) {
		t.work.SoakStart = time.Time{}
		t.noteLoss(t.work.Interrupted)
		if t.impatient() {
			return t.notReady()
		}
		return t.wait(poll)
	}
	if verified := t.work.Stage == nodestate.StageSettling || t.work.Stage == nodestate.StageSoaking; t.Spec.Verify != nil && !verified {
		return t.verifying()
	}
	t.succeed()
	t.uncordon()
	t.work.Stage = nodestate.StageSettling
	if step, ok := t.settled(poll); !ok {
		step.Work.SoakStart, step.Work.Failure = time.Time{}, t.brokenDaemon()
		return step
	}
	if soak := t.soak(); soak > 0 {
		// A node that crashes can be back before it is seen as NotReady.
		if boot := t.Node.Status.NodeInfo.BootID; t.work.SoakStart.IsZero() || t.work.SoakStart.Before(t.work.Interrupted) || boot != t.work.SoakBoot {
			t.work.SoakStart, t.work.SoakBoot = t.Now, boot
		}
		if left := t.work.SoakStart.Add(soak).Sub(t.Now); left > 0 {
			t.work.Stage = nodestate.StageSoaking
			return t.wait(requeue.Sooner(left, slowPoll))
		}
	}
	t.record.Unfinished, t.record.NotBefore, t.record.Finished, t.record.Repeats = false, time.Time{}, t.Now.Truncate(time.Second), 0
	return t.release()
}

// soak has the first nodes of a revision watched for a while by default, since a pod that crashes in a loop reads ready between crashes.
func (t *turn) soak() time.Duration {
	if t.Spec.Soak == nil && t.Unproven && slices.ContainsFunc(t.work.Members, nodestate.Member.Bound) {
		return time.Minute
	}
	return duration(t.Spec.Soak, 0)
}

func (t *turn) verifying() Step {
	switch {
	case t.Standing == Paused:
		return t.blocked(v1alpha1.ReasonPaused, "the node stays cordoned until the rollout is resumed and verify has run", slowPoll)
	case t.Now.Before(t.work.NotBefore):
		return t.backingOff()
	}
	return t.orderCheck(v1alpha1.PodStageVerify, nodestate.StageVerifying)
}

func (t *turn) impatient() bool {
	return t.Now.Sub(t.work.Started) >= patience && t.Now.Sub(t.work.Interrupted) >= patience
}

// settled reports whether the pods that were disturbed are back, and otherwise what to do.
func (t *turn) settled(retry time.Duration) (Step, bool) {
	if t.Now.Before(t.work.ShakenUntil) {
		return t.waitUntil(t.work.ShakenUntil), false
	}
	for _, m := range t.work.Members {
		if !t.recovered(m) {
			return t.awaitMember(m, retry), false
		}
	}
	if step, ok := t.replaced(retry); !ok {
		return step, false
	}
	return t.balancersCaughtUp(t.work.Rejoined)
}

func (t *turn) awaitMember(m nodestate.Member, retry time.Duration) Step {
	if t.impatient() {
		return t.blocked(v1alpha1.ReasonMembersNotReady, describeMember(m)+" is not ready again", retry)
	}
	return t.wait(retry)
}

// brokenDaemon is the failure of a node that is Ready, but has lost its network or storage, say.
func (t *turn) brokenDaemon() nodestate.Cause {
	for _, m := range t.work.Members {
		if m.Bound() && t.Now.Sub(t.work.Interrupted) >= daemonPatience && !t.recovered(m) {
			cause := nodestate.Cause{Reason: v1alpha1.ReasonDaemonSetNotReady, Message: describeMember(m) + " was ready before the change, and no longer is"}
			if m.Static {
				cause.Reason = v1alpha1.ReasonStaticPodNotReady
			}
			return cause
		}
	}
	return nodestate.Cause{}
}
