package invariant

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/kube"
)

// trackers holds what several invariants of one run need to follow. Each tracker starts when an invariant
// first asks for it, so it hears of every event before any of the invariants that use it.
type trackers struct {
	causes         *causes
	interrupts     *interrupts
	controllerPods map[types.UID]bool
	hinderedWithin func(time.Duration) bool
	// quorums is nil if the run can have no quorum.
	quorums *quorums
}

// onObjectChange calls f with each commit, except those to Events and Leases.
func onObjectChange(run Run, f func(*kube.Change)) {
	run.OnChange(schema.GroupKind{}, func(c *kube.Change) {
		if !kube.IsEventOrLease(c.Key.Kind) {
			f(c)
		}
	})
}

func (t *trackers) trackCauses(run Run) *causes {
	if t.causes == nil {
		t.causes = newCauses(run)
		onObjectChange(run, t.causes.changed)
		run.OnEvent(t.causes.happened)
	}
	return t.causes
}

// trackControllerPods returns the set of the pods that the controller has created, and keeps it up to date.
func (t *trackers) trackControllerPods(run Run) map[types.UID]bool {
	if t.controllerPods == nil {
		t.controllerPods = map[types.UID]bool{}
		run.OnChange(kube.PodKind, func(c *kube.Change) {
			if c.Old == nil && c.Actor == kube.ActorController {
				t.controllerPods[c.New.GetUID()] = true
			} else if c.New == nil && t.controllerPods[c.Old.GetUID()] {
				// The invariants have yet to hear of this commit.
				run.After(0, func() { delete(t.controllerPods, c.Old.GetUID()) })
			}
		})
	}
	return t.controllerPods
}

// trackHindrance returns a function that reports whether a fault hindered the controller at any time in the last d.
func (t *trackers) trackHindrance(run Run) func(d time.Duration) bool {
	if t.hinderedWithin == nil {
		var hindered bool
		var ended time.Time
		run.OnEvent(func(event kube.Event) {
			switch event.(type) {
			case *kube.Fault, *kube.ControllerState:
				if hindered {
					ended = run.Now()
				}
				hindered = run.ControllerHindered()
			}
		})
		t.hinderedWithin = func(d time.Duration) bool { return hindered || run.Now().Sub(ended) <= d }
	}
	return t.hinderedWithin
}

// onOwnReboot calls f at each reboot that the controller caused.
func (t *trackers) onOwnReboot(run Run, f func(*kube.Effect)) {
	// If there are quorums, QuorumSafety follows the interrupts already.
	if t.interrupts == nil {
		t.interrupts = newInterrupts(run, func(string) {})
		onObjectChange(run, func(c *kube.Change) { t.interrupts.follow(c, func(*order) {}) })
	}
	run.OnEvent(func(event kube.Event) {
		if e, ok := event.(*kube.Effect); ok && e.Type == kube.EffectReboot && t.interrupts.isOwn(e) {
			f(e)
		}
	})
}
