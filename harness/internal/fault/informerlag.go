package fault

import (
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) informerLag(l *scenario.InformerLag) error {
	kind, err := a.kind(l.Kind)
	if err != nil {
		return err
	}
	f := a.begin(kube.Fault{Kind: kind, HindersController: true}, "the controller sees %s changes %s late %s", kindOrAll(l.Kind), formatDuration(l.Delay), lasting(l.For))
	f.undoAfter(l.For, a.cluster.Lag(kind, l.Delay, f.takeEffect))
	return nil
}
