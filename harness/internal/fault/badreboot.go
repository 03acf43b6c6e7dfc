package fault

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// badReboot spoils the reboots that pods order.
type badReboot struct {
	*action
	*scenario.BadReboot
	fault *injected
	nodes nodeSet
	// ordered holds the nodes that are about to go down for a reboot, and doomed those that will die once back.
	ordered, doomed map[string]bool
	// late and held are the machines whose reboot is still to come, and those that the fault keeps down.
	late, held map[string]*corev1.Node
}

func (a *action) badReboot(spec *scenario.BadReboot) error {
	nodes, err := newNodeSet(spec.Node, spec.Selector)
	if err != nil {
		return err
	}
	b := &badReboot{
		action: a, BadReboot: spec, nodes: nodes,
		ordered: map[string]bool{}, doomed: map[string]bool{}, late: map[string]*corev1.Node{}, held: map[string]*corev1.Node{},
	}
	b.fault = a.begin(kube.Fault{Node: b.Node, Kind: kube.NodeKind}, "each reboot of %s %s, %s", nodes, b.symptom(), lasting(b.For))
	stop, allow := a.listen(b.hear), func() {}
	if b.Mode == scenario.RebootLate || b.Mode == scenario.RebootIgnored {
		allow = a.cluster.DropReboots(b.drops)
	}
	b.fault.last(b.For, func() {
		stop()
		allow()
		for _, name := range slices.Sorted(maps.Keys(b.late)) {
			b.rebootLate(b.late[name])
		}
		for _, name := range slices.Sorted(maps.Keys(b.held)) {
			b.release(b.held[name])
		}
	})
	return nil
}

func (b *badReboot) symptom() string {
	switch b.Mode {
	case scenario.RebootSlow:
		return fmt.Sprintf("takes %s longer", span(b.Delay))
	case scenario.RebootLate:
		return fmt.Sprintf("begins %s late", span(b.Delay))
	case scenario.RebootIgnored:
		return "never comes"
	case scenario.RebootDiesLater:
		return fmt.Sprintf("leaves it %s to live", span(b.Delay))
	default:
		return "leaves it down"
	}
}

func (b *badReboot) drops(name string) bool {
	node := b.node(name)
	if !b.nodes.has(node) {
		return false
	}
	b.fault.bite()
	if b.Mode == scenario.RebootLate && b.late[name] == nil {
		// The copy tells this order from a later one.
		node = new(*node)
		b.late[name] = node
		b.later(b.Delay, func() { b.rebootLate(node) })
	}
	return true
}

func (b *badReboot) rebootLate(node *corev1.Node) {
	if b.late[node.Name] != node {
		return
	}
	delete(b.late, node.Name)
	b.shutDown(node, func() {
		b.onMachine(node, b.cluster.PowerOff)
		b.later(b.timing.Reboot, func() { b.onMachine(node, b.cluster.PowerOn) })
	})
}

func (b *badReboot) hear(e kube.Event) {
	effect, ok := e.(*kube.Effect)
	if !ok {
		return
	}
	name, node := effect.Node, b.node(effect.Node)
	switch effect.Type {
	case kube.EffectReboot:
		b.ordered[name] = b.nodes.has(node)
	case kube.EffectPowerOff:
		// A machine forgets its order when it loses power.
		delete(b.late, name)
		if b.ordered[name] && node != nil {
			b.wentDown(node)
		}
		delete(b.ordered, name)
	case kube.EffectPowerOn:
		if b.doomed[name] && node != nil {
			b.later(b.Delay, func() { b.hold(node) })
		}
		delete(b.doomed, name)
	}
}

func (b *badReboot) wentDown(node *corev1.Node) {
	switch b.Mode {
	case scenario.RebootSlow:
		b.later(0, func() { b.hold(node) })
		b.later(b.timing.Reboot+b.Delay, func() { b.release(node) })
	case scenario.RebootNeverReturns:
		b.later(0, func() { b.hold(node) })
	case scenario.RebootDiesLater:
		b.doomed[node.Name] = true
	default:
	}
}

func (b *badReboot) holds(node *corev1.Node) bool {
	return b.held[node.Name] != nil && b.held[node.Name].UID == node.UID
}

func (b *badReboot) hold(node *corev1.Node) {
	if !b.fault.healed && !b.holds(node) && b.still(node) != nil {
		b.fault.bite()
		b.held[node.Name] = node
		b.onMachine(node, b.cluster.PowerOff)
	}
}

func (b *badReboot) release(node *corev1.Node) {
	if b.holds(node) {
		delete(b.held, node.Name)
		b.onMachine(node, b.cluster.PowerOn)
	}
}
