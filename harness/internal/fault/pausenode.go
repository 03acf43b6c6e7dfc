package fault

import (
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) pauseNode(p *scenario.PauseNode) error {
	f := a.begin(kube.Fault{Node: p.Node}, "%s stands still %s", p.Node, lasting(p.For))
	if a.node(p.Node) == nil {
		return a.abandon(f)
	}
	resume, err := a.cluster.Pause(p.Node)
	if resume == nil {
		f.heal()
		return err
	}
	f.takeEffect()
	f.undoAfter(p.For, resume)
	return nil
}
