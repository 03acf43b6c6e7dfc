package fault

import (
	"time"

	"github.com/quorate-dev/quorate/reports/words"
	"github.com/quorate-dev/quorate/sim/kube"
)

// injected is a fault from its beginning to its healing.
type injected struct {
	executor           *Executor
	event              kube.Fault
	tookEffect, healed bool
}

// begin announces the step and its fault.
func (a *action) begin(event kube.Fault, format string, args ...any) *injected {
	event.ID, event.Action, event.Detail = a.id, a.step.Action(), a.announce(format, args...)
	f := &injected{executor: a.Executor, event: event}
	a.faults = append(a.faults, f)
	f.report(kube.FaultBegan)
	return f
}

func (f *injected) report(phase kube.FaultPhase) {
	event := f.event
	event.Phase = phase
	f.executor.cluster.Emit(&event)
}

// takeEffect reports the first time that the fault changes anything.
func (f *injected) takeEffect() {
	if !f.tookEffect && !f.healed {
		f.tookEffect = true
		f.report(kube.FaultTookEffect)
	}
}

func (f *injected) heal() {
	if !f.healed {
		f.healed = true
		f.report(kube.FaultHealed)
	}
}

// abandon heals a fault whose target does not exist.
func (a *action) abandon(f *injected) error {
	f.heal()
	return a.missing()
}

// undoAfter undoes and heals the fault after d. If d is zero, the fault lasts for the rest of the run.
func (f *injected) undoAfter(d time.Duration, undo func()) {
	if d > 0 {
		f.executor.later(d, func() {
			undo()
			f.heal()
		})
	}
}

func formatDuration(d time.Duration) string { return words.Duration(d.Round(time.Microsecond)) }

func lasting(d time.Duration) string {
	if d == 0 {
		return "for good"
	}
	return "for " + formatDuration(d)
}

func kindOrAll(kind string) string {
	if kind == "" {
		return "all"
	}
	return kind
}
