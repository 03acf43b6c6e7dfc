package decision

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

const (
	// startWindow is the time to a pod's start deadline: first for the pod to be created, and then for it to use its first permit.
	startWindow = time.Minute
	// poll keeps a node moving when the event that it waits for is lost.
	poll = 30 * time.Second
	// slowPoll is for a node that waits for a person.
	slowPoll = 2 * time.Minute
	// blockedAfter is how long an ordinary wait lasts before status calls the node blocked.
	blockedAfter = 2 * time.Minute
	// maxBackoff is the longest wait between two attempts.
	maxBackoff = 10 * time.Minute
)

// transition is one call of Decide. It passes through as many phases as it can on its
// own copy of the state, so that together they cost one write.
type transition struct {
	Observation
	// storedRecord and storedWork are the state as it is on the node. The transition edits Record and Work.
	storedRecord nodestate.Record
	storedWork   nodestate.Work
	cordon       Cordon
	// cancelledPod is the order's pod, if it has to be deleted before it has finished.
	cancelledPod *corev1.Pod
	// need is the first fact that was needed and had not been read. If that is a check, disruption is what to check.
	need       Need
	disruption Disruption
	// phases counts the phases that the transition has entered.
	phases int
}

// Decide is the operator's own Func.
func Decide(o Observation) Step {
	t := &transition{Observation: o, storedRecord: o.Record, storedWork: o.Work}
	t.Work.Waiting = nodestate.Cause{}
	t.expirePossibleRestarts()
	if o.Work.Order != nil {
		t.Work.Order = new(*o.Work.Order)
	}
	t.resetImpossibleTimes()
	step := t.next()
	if t.need != 0 {
		return Step{Need: t.need, Disruption: t.disruption}
	}
	return step
}

// resetImpossibleTimes resets stored times that lie further ahead than any that the
// operator writes. They would keep the node waiting for ever.
func (t *transition) resetImpossibleTimes() {
	if t.Work.NotBefore.Sub(t.Now) > 2*maxBackoff {
		t.Work.NotBefore = time.Time{}
	}
	if t.Work.ReadinessStaleUntil.Sub(t.Now) > 2*maxProbeDelay {
		t.Work.ReadinessStaleUntil = time.Time{}
	}
	for _, past := range []*time.Time{&t.Work.LeftBalancers, &t.Work.RejoinedBalancers, &t.Work.UncordonedAt} {
		if past.Sub(t.Now) > maxBackoff {
			*past = t.Now
		}
	}
	if order := t.Work.Order; order != nil && (order.StartDeadline.Sub(t.Now) > 2*maxBackoff || order.At.After(order.StartDeadline)) {
		order.At, order.StartDeadline = t.Now, t.Now.Add(startWindow)
	}
}

func (t *transition) closeOrder() Step {
	t.Work.Order = nil
	return t.next()
}

// wait stores the state, and does nothing more for a while.
func (t *transition) wait(d time.Duration) Step {
	return Step{Record: t.Record, Work: &t.Work, Cordon: t.cordon, Remove: t.leftovers(t.Work.Failure.Reason != ""), After: d}
}

// waitUntil also polls on the way there.
func (t *transition) waitUntil(due time.Time) Step {
	return t.wait(requeue.Sooner(due.Sub(t.Now), poll))
}

// blocked waits for something outside the operator, and says what.
func (t *transition) blocked(reason, message string, d time.Duration) Step {
	t.Work.Waiting = nodestate.Cause{Reason: reason, Message: message}
	return t.wait(d)
}

func (t *transition) release() Step {
	// skipIf has to be asked again next time, since the need can pass, as when someone else reboots the node.
	t.Record.NeededRevision = 0
	if t.Record.Unfinished {
		t.restoreNodePods()
		t.Record.NodePods = slices.DeleteFunc(t.Work.Members, func(m nodestate.Member) bool { return !m.BelongsToNode() })
	}
	return Step{Record: t.Record, Cordon: LiftCordon, Remove: t.leftovers(false)}
}

func (t *transition) uncordon() {
	if t.Work.Cordoned {
		t.Work.UncordonedAt = t.Now
	}
	t.rejoinBalancers()
	t.cordon, t.Work.Cordoned, t.Work.EvictionRounds, t.Work.GatePassed, t.Work.DaemonSetsBlocked = LiftCordon, false, 0, false, false
	t.Work.DrainStart, t.Work.NewestPodCreated, t.Work.UnscheduledSince, t.Work.DetachStart = time.Time{}, time.Time{}, time.Time{}, time.Time{}
}

// leftovers returns the operator's pods that belong to no order. A failed pod is kept until the next attempt, for its logs.
func (t *transition) leftovers(keepFailed bool) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, pod := range t.OwnPods {
		switch {
		case pod.DeletionTimestamp != nil:
		case t.Work.Order != nil && pod.Name == t.Work.Order.Pod && pod != t.cancelledPod:
		case t.Work.Order == nil && keepFailed && pod.Status.Phase == corev1.PodFailed:
		default:
			pods = append(pods, pod)
		}
	}
	return pods
}

// backOff puts off the next pod: by 10 s, then half as long again each time, up to 10 min.
func (t *transition) backOff() {
	seconds := min(10*math.Pow(1.5, float64(max(t.Work.Retries, 0))), maxBackoff.Seconds())
	t.Work.Retries++
	t.Work.NotBefore = t.Now.Add(time.Duration(seconds * float64(time.Second)))
}

func (t *transition) fail(reason, message string) {
	t.Work.Failure = nodestate.Cause{Reason: reason, Message: message}
	t.backOff()
}

func (t *transition) clearFailure() {
	t.Work.Failure, t.Work.Retries, t.Work.NotBefore = nodestate.Cause{}, 0, time.Time{}
}

// duration returns the fallback if d is unset or not positive.
func duration(d *metav1.Duration, fallback time.Duration) time.Duration {
	if d == nil || d.Duration <= 0 {
		return fallback
	}
	return d.Duration
}
