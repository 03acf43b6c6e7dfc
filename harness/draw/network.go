package draw

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
)

func (d drawer) partition(s *scenario.Step) {
	one := pick.One(d, d.Nodes...)
	others := slices.DeleteFunc(slices.Clone(d.Nodes), func(name string) bool { return name == one })
	p := &scenario.Partition{Nodes: []string{one}, For: d.length()}
	switch d.IntN(6) {
	case 0:
		p.OneWay = true
	case 1:
		p.Nodes, p.From, p.OneWay = others, p.Nodes, true
	case 2:
		// Both nodes still reach a third one, which is the hardest case for an election.
		p.From = []string{pick.One(d, others...)}
	case 3:
		p.Nodes = append(p.Nodes, pick.One(d, others...))
	}
	s.Partition = p
}

func (d drawer) networkDelay(s *scenario.Step) {
	delay := pick.One(d, 20*time.Millisecond, 200*time.Millisecond, time.Second, 5*time.Second)
	s.NetworkDelay = &scenario.NetworkDelay{Node: pick.One(d, d.Nodes...), Delay: delay, For: d.length()}
}

func (d drawer) pauseNode(s *scenario.Step) {
	s.PauseNode = &scenario.PauseNode{Node: pick.One(d, d.Nodes...), For: d.length()}
}
