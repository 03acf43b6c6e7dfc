package engine

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/routine"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	settleLimit = time.Hour
	// Idling costs real time on a real cluster, so there a short silence counts,
	// provided that nothing is visibly under way.
	realSettleLimit = 10 * time.Minute
	realSilence     = 3 * time.Second
)

// activity is when things last happened, other than by a CronJob's schedule.
type activity struct {
	change, outsideChange time.Time
	// supplied is when a Secret was last changed.
	supplied time.Time
	// upset is when a fault last began or healed, or the controller went up or down.
	upset       time.Time
	machinesOff int
	routine     routine.Tracker
}

func (a *activity) observe(e kube.Event) {
	switch e := e.(type) {
	case *kube.Change:
		if kube.IsEventOrLease(e.Key.Kind) || a.routine.Observe(e) != routine.None {
			return
		}
		if a.change = e.At; e.Actor != kube.ActorController {
			a.outsideChange = e.At
		}
		if e.Key.Kind == kube.SecretKind {
			a.supplied = e.At
		}
	case *kube.Fault, *kube.ControllerState:
		a.upset = e.When().At
	case *kube.Effect:
		a.change, a.outsideChange = e.At, e.At
		switch e.Type {
		case kube.EffectPowerOff:
			a.machinesOff++
		case kube.EffectPowerOn:
			a.machinesOff--
		}
	}
}

// longSilence is longer than anything that a pod or a machine takes.
func (r *run) longSilence() time.Duration {
	t := r.Scenario.Timing.WithDefaults()
	return max(t.PodStart+t.PodRun, t.PodStop, t.Reboot, t.ShutdownGracePeriod)*5/4 + 20*time.Second
}

// countBack begins a run early enough for the cluster to settle by a time zero that is given.
func (r *run) countBack() {
	lead := r.WarmUp + max(r.longSilence(), 10*time.Minute)
	// No simulation can begin earlier.
	if earliest := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).Add(lead); r.Zero.Before(earliest) {
		r.Zero = earliest
	}
	r.Start = r.Zero.Add(-lead)
}

// settle waits for the cluster to stop changing. If time zero is given, it waits until spare is left before that.
func (r *run) settle(spare time.Duration) error {
	if !r.Zero.IsZero() {
		return r.advance(r.Zero.Add(-spare))
	}
	c, silence := r.cluster, r.longSilence()
	start := c.Now()
	limit, poll := start.Add(settleLimit), silence
	if !c.Virtual() {
		limit, poll = start.Add(realSettleLimit), realSilence/10
	}
	r.activity.change, r.activity.outsideChange = start, start
	for {
		now := c.Now()
		still := now.Sub(r.activity.change)
		switch {
		case still >= silence, !c.Virtual() && still >= realSilence && !r.underWay():
			return nil
		// A controller that never stops writing is for Quiescence to judge.
		case now.Sub(r.activity.outsideChange) >= 3*silence, !now.Before(limit):
			r.note("The cluster was still changing at time zero.")
			return nil
		}
		if err := r.advance(now.Add(min(poll, silence-still))); err != nil {
			return err
		}
	}
}

func (r *run) underWay() bool {
	return r.activity.machinesOff > 0 || slices.ContainsFunc(r.cluster.List(kube.PodKind, "", nil), func(obj client.Object) bool {
		pod := obj.(*corev1.Pod)
		if pod.DeletionTimestamp != nil {
			return true
		}
		if pod.Spec.NodeName == "" || kube.HasEnded(pod) {
			return false
		}
		return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	})
}
