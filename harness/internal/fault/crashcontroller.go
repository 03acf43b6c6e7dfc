package fault

import (
	"fmt"
	"time"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) crashController(c *scenario.CrashController) {
	detail := "the controller crashes"
	if c.AfterWrites > 0 {
		detail += fmt.Sprintf(" after %d more writes", c.AfterWrites)
	}
	detail += " and is down " + lasting(c.DownFor())
	if c.StaleBy > 0 {
		detail += ", then restarts on a view " + formatDuration(c.StaleBy) + " old"
	}
	f := a.begin(kube.Fault{HindersController: true}, "%s", detail)
	crash := func() {
		f.takeEffect()
		a.stopController()
		a.later(c.DownFor(), func() {
			if a.restartController(c.StaleBy); c.StaleBy > 0 {
				a.later(kube.StaleHold, f.heal)
			} else {
				f.heal()
			}
		})
	}
	if c.AfterWrites == 0 {
		crash()
		return
	}
	left := c.AfterWrites
	var stop func()
	stop = a.listen(func(e kube.Event) {
		if call, ok := e.(*kube.Call); ok && IsWrite(call) {
			if left--; left == 0 {
				stop()
				crash()
			}
		}
	})
}

func (s *Executor) stopController() {
	s.stops++
	s.cluster.Stop()
}

func (s *Executor) restartController(staleBy time.Duration) {
	if s.stops--; s.stops == 0 {
		s.cluster.Start(staleBy)
	}
}

// runControllerOn stops the controller whenever a node's machine is off. If
// the node is deleted, the controller restarts elsewhere.
func (s *Executor) runControllerOn(node string, podStart time.Duration) {
	var (
		off  bool
		stop func()
	)
	follow := func(nowOff bool) {
		switch {
		case nowOff && !off:
			s.stopController()
		case off && !nowOff:
			s.later(podStart, func() { s.restartController(0) })
		}
		off = nowOff
	}
	stop = s.listen(func(e kube.Event) {
		switch e := e.(type) {
		case *kube.Effect:
			if e.Node == node && (e.Type == kube.EffectPowerOff || e.Type == kube.EffectPowerOn) {
				follow(e.Type == kube.EffectPowerOff)
			}
		case *kube.Change:
			if e.New == nil && e.Key == (kube.Key{Kind: kube.NodeKind, Name: node}) {
				stop()
				follow(true)
				follow(false)
			}
		}
	})
}
