package fault

import (
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) watchBreak(b *scenario.WatchBreak) error {
	kind, err := a.kind(b.Kind)
	if err != nil {
		return err
	}
	f := a.begin(kube.Fault{Kind: kind, HindersController: true}, "the controller misses %s changes %s", kindOrAll(b.Kind), lasting(b.For))
	f.undoAfter(b.For, a.cluster.BreakWatch(kind, f.takeEffect))
	return nil
}
