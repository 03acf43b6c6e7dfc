package fault

import (
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func (a *action) clockSkew(c *scenario.ClockSkew) error {
	by, direction := c.Ahead-c.Behind, "ahead"
	if by < 0 {
		direction = "behind"
	}
	f := a.begin(kube.Fault{Node: c.Node, Kind: kube.NodeKind}, "the clock of %s is %s %s %s", c.Node, formatDuration(by.Abs()), direction, lasting(c.For))
	node := a.node(c.Node)
	if node == nil {
		return a.abandon(f)
	}
	f.takeEffect()
	f.undoAfter(c.For, func() {
		a.onMachine(node, func(name string) error { return a.cluster.SkewClock(name, -by) })
	})
	return a.cluster.SkewClock(c.Node, by)
}
