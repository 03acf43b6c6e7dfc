package fault

import (
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) notReady(n *scenario.NotReady) error {
	f := a.begin(kube.Fault{Node: n.Node}, "the kubelet of %s reports Ready=False %s", n.Node, lasting(n.For))
	if a.node(n.Node) == nil {
		return a.abandon(f)
	}
	heal, err := a.cluster.MakeUnready(n.Node)
	if err != nil {
		return err
	}
	f.takeEffect()
	f.undoAfter(n.For, heal)
	return nil
}
