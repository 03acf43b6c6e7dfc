package scenario

import (
	"fmt"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/document"
)

// Partition stops what programs on some nodes and on others send each other.
type Partition struct {
	// Nodes are one side.
	Nodes []string `yaml:"nodes" scenario:"required"`
	// From is the other side; all other nodes if left out.
	From []string `yaml:"from"`
	// OneWay stops only what Nodes send.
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

// Cuts reports whether it stops what one node sends to another.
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

// NetworkDelay slows what programs on a node and on all others send each other.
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

// PauseNode makes a machine stand still, with its kubelet and all that runs on it, and then go on.
type PauseNode struct {
	// Node names the node.
	Node string `yaml:"node" scenario:"required"`
	// For is how long it lasts.
	For time.Duration `yaml:"for" scenario:"required,positive"`
}

// Outline implements Action.
func (p *PauseNode) Outline() Outline { return Outline{Node: &p.Node} }

func (p *PauseNode) validate(v *validator, at string) {
	if p.Node != "" && p.Node == v.Cluster.ControllerOn {
		v.problem(at+".node", "cluster.controllerOn puts the controller there, and only one that runs from its binaries can be paused")
	}
}

// RestoreVolumes takes a pod's data back in time, as restoring a backup or a disk's snapshot does.
type RestoreVolumes struct {
	// Namespace holds the pod; default if left out.
	Namespace string `yaml:"namespace"`
	// Name is the pod's.
	Name string `yaml:"name" scenario:"required"`
	// Age is how old the copy is when it is put back. It is taken when the step fires.
	Age time.Duration `yaml:"age" scenario:"required,positive"`
}

// Outline implements Action.
func (*RestoreVolumes) Outline() Outline { return Outline{NeedsPrograms: true} }
