package fault

import (
	"strings"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// injected is a fault from its beginning to its healing.
type injected struct {
	stage          *Stage
	event          kube.Fault
	bitten, healed bool
}

// begin announces the step and its fault.
func (a *action) begin(event kube.Fault, format string, args ...any) *injected {
	event.ID, event.Action, event.Detail = a.id, a.step.Action(), a.announce(format, args...)
	f := &injected{stage: a.Stage, event: event}
	a.faults = append(a.faults, f)
	f.report(kube.FaultBegan)
	return f
}

func (f *injected) report(phase kube.FaultPhase) {
	event := f.event
	event.Phase = phase
	f.stage.cluster.Emit(&event)
}

func (f *injected) bite() {
	if !f.bitten && !f.healed {
		f.bitten = true
		f.report(kube.FaultTookEffect)
	}
}

func (f *injected) heal() {
	if !f.healed {
		f.healed = true
		f.report(kube.FaultHealed)
	}
}

// last undoes the fault after d, or never if d is zero.
func (f *injected) last(d time.Duration, undo func()) {
	if d > 0 {
		f.stage.later(d, func() {
			undo()
			f.heal()
		})
	}
}

// span says a duration as people write it: "2m", not "2m0s".
func span(d time.Duration) string {
	s := d.Round(time.Microsecond).String()
	if strings.HasSuffix(s, "m0s") {
		s = strings.TrimSuffix(s, "0s")
	}
	if strings.HasSuffix(s, "h0m") {
		s = strings.TrimSuffix(s, "0m")
	}
	return s
}

func lasting(d time.Duration) string {
	if d == 0 {
		return "for good"
	}
	return "for " + span(d)
}

func kindOrAll(kind string) string {
	if kind == "" {
		return "all"
	}
	return kind
}
