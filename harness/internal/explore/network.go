package explore

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	// networkPoints is at how many of the controller's writes a sweep troubles each node that runs a workload.
	networkPoints = 4
	// networkTrouble outlasts the 50 s after which a silent node is marked.
	networkTrouble = time.Minute
)

// networkFaults cut each node that runs a workload off, slow it and pause it.
func (v *survey) networkFaults() (steps []scenario.Step) {
	lasting := v.lastingNodes()
	hosts := slices.DeleteFunc(slices.Clone(v.hosts), func(node string) bool { return !slices.Contains(lasting, node) })
	for _, write := range spread(networkPoints, len(v.writes())) {
		for _, node := range hosts {
			steps = append(steps,
				scenario.Step{AfterWrite: write, Partition: &scenario.Partition{Nodes: []string{node}, For: networkTrouble}},
				scenario.Step{AfterWrite: write, Partition: &scenario.Partition{Nodes: []string{node}, OneWay: true, For: networkTrouble}},
				scenario.Step{AfterWrite: write, NetworkDelay: &scenario.NetworkDelay{Node: node, Delay: time.Second, For: networkTrouble}})
			if node != v.story.Cluster.ControllerOn {
				steps = append(steps, scenario.Step{AfterWrite: write, PauseNode: &scenario.PauseNode{Node: node, For: networkTrouble}})
			}
		}
	}
	return steps
}

// spareController cuts off the node that an operator in this process stands on in place of pausing it, which cannot be done.
func spareController(steps []scenario.Step, node string) {
	for i := range steps {
		if p := steps[i].PauseNode; p != nil && p.Node == node {
			steps[i].PauseNode, steps[i].Partition = nil, &scenario.Partition{Nodes: []string{node}, For: p.For}
		}
	}
}
