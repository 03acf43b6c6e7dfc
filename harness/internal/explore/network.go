package explore

import (
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/scenario"
)

const (
	// networkPoints is the number of the controller's writes at which a sweep injects network faults, on each node that runs
	// a workload.
	networkPoints = 4
	// networkFaultTime is longer than the 50 s after which Kubernetes marks a silent node as unreachable.
	networkFaultTime = time.Minute
)

// networkFaults partition, slow down and pause each node that runs a workload.
func (v *survey) networkFaults() (steps []scenario.Step) {
	lasting := v.permanentNodes()
	hosts := slices.DeleteFunc(slices.Clone(v.hosts), func(node string) bool { return !slices.Contains(lasting, node) })
	for _, write := range spread(networkPoints, len(v.writes())) {
		for _, node := range hosts {
			steps = append(steps,
				scenario.Step{AfterWrite: write, Partition: &scenario.Partition{Nodes: []string{node}, For: networkFaultTime}},
				scenario.Step{AfterWrite: write, Partition: &scenario.Partition{Nodes: []string{node}, OneWay: true, For: networkFaultTime}},
				scenario.Step{AfterWrite: write, NetworkDelay: &scenario.NetworkDelay{Node: node, Delay: time.Second, For: networkFaultTime}})
			if node != v.base.Cluster.ControllerOn {
				steps = append(steps, scenario.Step{AfterWrite: write, PauseNode: &scenario.PauseNode{Node: node, For: networkFaultTime}})
			}
		}
	}
	return steps
}

// avoidPausingController turns a pause of the controller's node into a partition, since an operator in this process cannot
// be paused.
func avoidPausingController(steps []scenario.Step, node string) {
	for i := range steps {
		if p := steps[i].PauseNode; p != nil && p.Node == node {
			steps[i].PauseNode, steps[i].Partition = nil, &scenario.Partition{Nodes: []string{node}, For: p.For}
		}
	}
}
