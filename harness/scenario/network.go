package scenario

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/document"
)

// Partition blocks the network traffic between programs on two sets of nodes.
type Partition struct {
	// Nodes are one side of the partition.
	Nodes []string `yaml:"nodes" scenario:"required"`
	// From is the other side; all other nodes if left out.
	From []string `yaml:"from"`
	// OneWay blocks only the traffic from the first side to the other.
	OneWay bool `yaml:"oneWay"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (p *Partition) Outline() Outline {
	o := Outline{Permanent: p.For == 0, NeedsPrograms: true, Simpler: []func(){without(&p.OneWay), nil, nil}}
	if len(p.From) > 0 {
		o.Simpler[1] = func() { p.From = nil }
	}
	if len(p.Nodes) > 1 {
		o.Simpler[2] = func() { p.Nodes = p.Nodes[:1] }
	}
	return o
}

// Cuts reports whether the partition blocks the traffic from one node to another.
func (p *Partition) Cuts(from, to string) bool {
	across := func(a, b string) bool {
		return slices.Contains(p.Nodes, a) && !slices.Contains(p.Nodes, b) && (len(p.From) == 0 || slices.Contains(p.From, b))
	}
	return across(from, to) || !p.OneWay && across(to, from)
}

func (p *Partition) validate(v *validator, at string) {
	if p.Nodes != nil && len(p.Nodes) == 0 {
		v.problem(at+".nodes", "needs at least one node")
	}
	for i, name := range p.Nodes {
		v.node(fmt.Sprintf("%s.nodes[%d]", at, i), name)
	}
	for i, name := range p.From {
		at := fmt.Sprintf("%s.from[%d]", at, i)
		if v.node(at, name); slices.Contains(p.Nodes, name) {
			v.problem(at, "%s cannot be on both sides", document.Quote(name))
		}
	}
}

// NetworkDelay slows the network traffic between programs on one node and programs on all other nodes.
type NetworkDelay struct {
	// Node names the node.
	Node string `yaml:"node" scenario:"required"`
	// Delay is added in each direction. The seed varies it by up to a quarter.
	Delay time.Duration `yaml:"delay" scenario:"required,positive"`
	// For is how long the fault lasts. If left out, it never heals.
	For time.Duration `yaml:"for" scenario:"instant"`
}

// Outline implements Action.
func (d *NetworkDelay) Outline() Outline {
	return Outline{Node: &d.Node, Permanent: d.For == 0, NeedsPrograms: true}
}

// PauseNode freezes a machine, with its kubelet and all its containers, and later resumes it.
type PauseNode struct {
	// Node names the node.
	Node string `yaml:"node" scenario:"required"`
	// For is how long the machine is frozen.
	For time.Duration `yaml:"for" scenario:"required,positive"`
}

// Outline implements Action.
func (p *PauseNode) Outline() Outline { return Outline{Node: &p.Node} }

func (p *PauseNode) validate(v *validator, at string) {
	if p.Node != "" && p.Node == v.Cluster.ControllerOn {
		v.problem(at+".node", "cluster.controllerOn puts the controller on this node, and a controller can be paused only if it runs from its binaries")
	}
}

// RestoreVolumes takes a pod's data back in time, as restoring a backup or a disk's snapshot does.
type RestoreVolumes struct {
	// Namespace is the pod's namespace; default if left out.
	Namespace string `yaml:"namespace"`
	// Name is the pod's name.
	Name string `yaml:"name" scenario:"required"`
	// Age is the time from the copy of the data, which is taken when the step fires, until that copy is restored.
	Age time.Duration `yaml:"age" scenario:"required,positive"`
}

// Outline implements Action.
func (*RestoreVolumes) Outline() Outline { return Outline{NeedsPrograms: true} }
