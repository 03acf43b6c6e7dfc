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
	// Waiting costs real time on a real cluster. There a short time without changes is enough, if no pod or machine is in transition.
	realSettleLimit = 10 * time.Minute
	realSettleTime  = 3 * time.Second
)

// activity records when things last happened. It ignores what CronJobs do on their schedule.
type activity struct {
	change, outsideChange time.Time
	// secretChange is when a Secret was last changed.
	secretChange time.Time
	// lastFault is when a fault last began or healed, or the controller went up or down.
	lastFault   time.Time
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
			a.secretChange = e.At
		}
	case *kube.Fault, *kube.ControllerState:
		a.lastFault = e.When().At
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

// settleTime is longer than any pod takes to start, run or stop, and than any machine takes to reboot.
func (r *run) settleTime() time.Duration {
	t := r.Scenario.Timing.WithDefaults()
	return max(t.PodStart+t.PodRun, t.PodStop, t.Reboot, t.ShutdownGracePeriod)*5/4 + 20*time.Second
}

// setStartFromZero starts the run early enough for the cluster to settle before the requested time zero.
func (r *run) setStartFromZero() {
	lead := r.WarmUp + max(r.settleTime(), 10*time.Minute)
	// No simulation can begin earlier.
	if earliest := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).Add(lead); r.Zero.Before(earliest) {
		r.Zero = earliest
	}
	r.Start = r.Zero.Add(-lead)
}

// settle waits for the cluster to stop changing. If the request fixes time zero, it waits until spare before that time instead.
func (r *run) settle(spare time.Duration) error {
	if !r.Zero.IsZero() {
		return r.advance(r.Zero.Add(-spare))
	}
	c, silence := r.cluster, r.settleTime()
	start := c.Now()
	limit, poll := start.Add(settleLimit), silence
	if !c.Virtual() {
		limit, poll = start.Add(realSettleLimit), realSettleTime/10
	}
	r.activity.change, r.activity.outsideChange = start, start
	for {
		now := c.Now()
		unchangedFor := now.Sub(r.activity.change)
		switch {
		case unchangedFor >= silence, !c.Virtual() && unchangedFor >= realSettleTime && !r.inTransition():
			return nil
		// If the controller never stops writing, the run continues and the invariant Quiescence judges it.
		case now.Sub(r.activity.outsideChange) >= 3*silence, !now.Before(limit):
			r.note("The cluster was still changing at time zero.")
			return nil
		}
		if err := r.advance(now.Add(min(poll, silence-unchangedFor))); err != nil {
			return err
		}
	}
}

func (r *run) inTransition() bool {
	return r.activity.machinesOff > 0 || slices.ContainsFunc(r.cluster.List(kube.PodKind, "", nil), func(obj client.Object) bool {
		pod := obj.(*corev1.Pod)
		if pod.DeletionTimestamp != nil {
			return true
		}
		if pod.Spec.NodeName == "" || kube.HasEnded(pod) {
			return false
		}
		return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways || !kube.PodReady(pod)
	})
}
