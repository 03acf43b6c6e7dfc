package fault

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// badReboot makes the reboots that pods ask for go wrong.
type badReboot struct {
	*action
	*scenario.BadReboot
	fault *injected
	nodes nodeSet
	// ordered holds the nodes that are about to go down for a reboot, and willDie those that will fail after they come back.
	ordered, willDie map[string]bool
	// late holds the nodes whose delayed reboot is still to come, and keptOff those that the fault keeps powered off.
	late, keptOff map[string]*corev1.Node
}

func (a *action) badReboot(spec *scenario.BadReboot) error {
	nodes, err := newNodeSet(spec.Node, spec.Selector)
	if err != nil {
		return err
	}
	b := &badReboot{
		action: a, BadReboot: spec, nodes: nodes,
		ordered: map[string]bool{}, willDie: map[string]bool{}, late: map[string]*corev1.Node{}, keptOff: map[string]*corev1.Node{},
	}
	b.fault = a.begin(kube.Fault{Node: b.Node, Kind: kube.NodeKind}, "each reboot of %s %s, %s", nodes, b.symptom(), lasting(b.For))
	stop, allow := a.listen(b.handle), func() {}
	if b.Mode == scenario.RebootLate || b.Mode == scenario.RebootIgnored {
		allow = a.cluster.DropReboots(b.drops)
	}
	b.fault.undoAfter(b.For, func() {
		stop()
		allow()
		for _, name := range slices.Sorted(maps.Keys(b.late)) {
			b.rebootLate(b.late[name])
		}
		for _, name := range slices.Sorted(maps.Keys(b.keptOff)) {
			b.release(b.keptOff[name])
		}
	})
	return nil
}

func (b *badReboot) symptom() string {
	switch b.Mode {
	case scenario.RebootSlow:
		return fmt.Sprintf("takes %s longer", formatDuration(b.Delay))
	case scenario.RebootLate:
		return fmt.Sprintf("begins %s late", formatDuration(b.Delay))
	case scenario.RebootIgnored:
		return "never comes"
	case scenario.RebootDiesLater:
		return fmt.Sprintf("leaves it %s to live", formatDuration(b.Delay))
	default:
		return "leaves it down"
	}
}

func (b *badReboot) drops(name string) bool {
	node := b.node(name)
	if !b.nodes.has(node) {
		return false
	}
	b.fault.takeEffect()
	if b.Mode == scenario.RebootLate && b.late[name] == nil {
		// The copy's address tells this reboot command from a later one.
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

func (b *badReboot) handle(e kube.Event) {
	effect, ok := e.(*kube.Effect)
	if !ok {
		return
	}
	name, node := effect.Node, b.node(effect.Node)
	switch effect.Type {
	case kube.EffectReboot:
		b.ordered[name] = b.nodes.has(node)
	case kube.EffectPowerOff:
		// A machine forgets a pending reboot when it loses power.
		delete(b.late, name)
		if b.ordered[name] && node != nil {
			b.wentDown(node)
		}
		delete(b.ordered, name)
	case kube.EffectPowerOn:
		if b.willDie[name] && node != nil {
			b.later(b.Delay, func() { b.keepOff(node) })
		}
		delete(b.willDie, name)
	}
}

func (b *badReboot) wentDown(node *corev1.Node) {
	switch b.Mode {
	case scenario.RebootSlow:
		b.later(0, func() { b.keepOff(node) })
		b.later(b.timing.Reboot+b.Delay, func() { b.release(node) })
	case scenario.RebootNeverReturns:
		b.later(0, func() { b.keepOff(node) })
	case scenario.RebootDiesLater:
		b.willDie[node.Name] = true
	default:
	}
}

func (b *badReboot) keepsOff(node *corev1.Node) bool {
	return b.keptOff[node.Name] != nil && b.keptOff[node.Name].UID == node.UID
}

func (b *badReboot) keepOff(node *corev1.Node) {
	if !b.fault.healed && !b.keepsOff(node) && b.current(node) != nil {
		b.fault.takeEffect()
		b.keptOff[node.Name] = node
		b.onMachine(node, b.cluster.PowerOff)
	}
}

func (b *badReboot) release(node *corev1.Node) {
	if b.keepsOff(node) {
		delete(b.keptOff, node.Name)
		b.onMachine(node, b.cluster.PowerOn)
	}
}
