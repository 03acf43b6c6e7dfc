package fault

import (
	"strings"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// These faults name no node in their events, since a broken link hinders both its ends.

func (a *action) partition(p *scenario.Partition) {
	side, others := strings.Join(p.Nodes, ", "), strings.Join(p.From, ", ")
	if others == "" {
		others = "the other nodes"
	}
	format := "nothing passes between %s and %s %s"
	if p.OneWay {
		format = "nothing that %s sends reaches %s %s"
	}
	f := a.begin(kube.Fault{}, format, side, others, lasting(p.For))
	f.undoAfter(p.For, a.cluster.Fabric().Partition(p.Cuts, f.takeEffect))
}

func (a *action) networkDelay(d *scenario.NetworkDelay) {
	f := a.begin(kube.Fault{}, "all that passes between %s and the other nodes takes %s longer %s", d.Node, formatDuration(d.Delay), lasting(d.For))
	f.undoAfter(d.For, a.cluster.Fabric().Delay(d.Node, d.Delay, f.takeEffect))
}
