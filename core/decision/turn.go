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
	// orderLife is how long an ordered pod may be created again, and then how long it has to use its first permit.
	orderLife = time.Minute
	// poll keeps a node moving when the event that it waits for is lost.
	poll = 30 * time.Second
	// slowPoll is for a node that waits for a person.
	slowPoll = 2 * time.Minute
	// patience is how long an ordinary wait lasts before status calls the node blocked.
	patience = 2 * time.Minute
	// maxBackoff is the longest wait between two attempts.
	maxBackoff = 10 * time.Minute
)

// turn is one call of Decide. It chains as many transitions as it can on its
// own copy of the state, so that they cost one write between them.
type turn struct {
	Observation
	record nodestate.Record
	work   nodestate.Work
	cordon Cordon
	// recall is the order's pod, if it is to be removed before it has finished.
	recall *corev1.Pod
	// need is the first fact that was looked for and not found. Question is that of a check.
	need     Need
	question Question
	// phases counts those that the turn has entered.
	phases int
}

// Decide is the operator's own Func.
func Decide(o Observation) Step {
	t := &turn{Observation: o, record: o.Record, work: o.Work}
	t.work.Waiting = nodestate.Cause{}
	t.clearSuspects()
	if o.Work.Order != nil {
		t.work.Order = new(*o.Work.Order)
	}
	t.mendTimes()
	step := t.next()
	if t.need != 0 {
		return Step{Need: t.need, Question: t.question}
	}
	return step
}

// mendTimes drops times that the operator cannot have written, which would strand the node.
func (t *turn) mendTimes() {
	if t.work.NotBefore.Sub(t.Now) > 2*maxBackoff {
		t.work.NotBefore = time.Time{}
	}
	if t.work.ShakenUntil.Sub(t.Now) > 2*maxShake {
		t.work.ShakenUntil = time.Time{}
	}
	for _, past := range []*time.Time{&t.work.Unbalanced, &t.work.Rejoined, &t.work.Uncordoned} {
		if past.Sub(t.Now) > maxBackoff {
			*past = t.Now
		}
	}
	if order := t.work.Order; order != nil && (order.Expires.Sub(t.Now) > 2*maxBackoff || order.At.After(order.Expires)) {
		order.At, order.Expires = t.Now, t.Now.Add(orderLife)
	}
}

func (t *turn) closeOrder() Step {
	t.work.Order = nil
	return t.next()
}

// wait stores the state, and does nothing more for a while.
func (t *turn) wait(d time.Duration) Step {
	return Step{Record: t.record, Work: &t.work, Cordon: t.cordon, Remove: t.leftovers(t.work.Failure.Reason != ""), After: d}
}

// waitUntil also polls on the way there.
func (t *turn) waitUntil(due time.Time) Step { return t.wait(requeue.Sooner(due.Sub(t.Now), poll)) }

// blocked waits for something outside the operator, and says what.
func (t *turn) blocked(reason, message string, d time.Duration) Step {
	t.work.Waiting = nodestate.Cause{Reason: reason, Message: message}
	return t.wait(d)
}

func (t *turn) release() Step {
	// The need can pass before the node's next turn, as when someone else reboots it.
	t.record.Probed = 0
	if t.record.Unfinished {
		t.recallDaemons()
		t.record.Daemons = slices.DeleteFunc(t.work.Members, func(m nodestate.Member) bool { return !m.Bound() })
	}
	return Step{Record: t.record, Cordon: LiftCordon, Remove: t.leftovers(false)}
}

func (t *turn) uncordon() {
	if t.work.Announced {
		t.work.Uncordoned = t.Now
	}
	t.rejoinBalancers()
	t.cordon, t.work.Announced, t.work.Waves, t.work.GatePassed, t.work.Barred = LiftCordon, false, 0, false, false
	t.work.DrainStart, t.work.Newest, t.work.Homeless, t.work.DetachStart = time.Time{}, time.Time{}, time.Time{}, time.Time{}
}

// leftovers are the operator's pods that no order stands behind. After a
// failure the pod is kept until the next attempt, for its logs.
func (t *turn) leftovers(keepFailed bool) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, pod := range t.OwnPods {
		switch {
		case pod.DeletionTimestamp != nil:
		case t.work.Order != nil && pod.Name == t.work.Order.Pod && pod != t.recall:
		case t.work.Order == nil && keepFailed && pod.Status.Phase == corev1.PodFailed:
		default:
			pods = append(pods, pod)
		}
	}
	return pods
}

// backOff puts off the next pod: by 10 s, then half as long again each time, up to 10 min.
func (t *turn) backOff() {
	seconds := min(10*math.Pow(1.5, float64(max(t.work.Retries, 0))), maxBackoff.Seconds())
	t.work.Retries++
	t.work.NotBefore = t.Now.Add(time.Duration(seconds * float64(time.Second)))
}

func (t *turn) fail(reason, message string) {
	t.work.Failure = nodestate.Cause{Reason: reason, Message: message}
	t.backOff()
}

func (t *turn) succeed() {
	t.work.Failure, t.work.Retries, t.work.NotBefore = nodestate.Cause{}, 0, time.Time{}
}

// duration reads an optional duration, in which zero stands for the fallback too.
func duration(d *metav1.Duration, fallback time.Duration) time.Duration {
	if d == nil || d.Duration <= 0 {
		return fallback
	}
	return d.Duration
}
