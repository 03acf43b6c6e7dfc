package fault

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// reboot is someone else's reboot of a node. It heals when the node is back and uncordoned.
type reboot struct {
	*action
	*scenario.RebootNode
	fault *injected
}

func (a *action) rebootNode(spec *scenario.RebootNode) error {
	r := &reboot{action: a, RebootNode: spec}
	event := kube.Fault{Node: r.Node, Announced: r.Announce > 0}
	switch {
	case event.Announced:
		r.fault = a.begin(event, "someone else cordons %s, and %s later takes it down %s", r.Node, formatDuration(r.Announce), lasting(r.Down))
	case r.Graceful:
		r.fault = a.begin(event, "someone else shuts %s down %s", r.Node, lasting(r.Down))
	default:
		r.fault = a.begin(event, "%s goes down without warning %s", r.Node, lasting(r.Down))
	}
	if a.node(r.Node) == nil {
		return a.abandon(r.fault)
	}
	r.fault.takeEffect()
	if !event.Announced {
		r.takeDown()
		return nil
	}
	a.later(r.Announce, r.takeDown)
	return a.takeCordon(r.Node)
}

func (r *reboot) takeDown() {
	if node := r.node(r.Node); node != nil && r.Graceful {
		r.shutDown(node, func() { r.powerOff(r.current(node)) })
	} else {
		r.powerOff(node)
	}
}

func (r *reboot) powerOff(node *corev1.Node) {
	if node == nil {
		r.finish()
		return
	}
	r.check(r.cluster.PowerOff(r.Node))
	if r.Down > 0 {
		r.later(r.Down, func() { r.powerOn(node) })
	}
}

func (r *reboot) powerOn(before *corev1.Node) {
	now := r.current(before)
	if now == nil {
		r.finish()
		return
	}
	r.busy++
	var stop func()
	stop = r.listen(func(e kube.Event) {
		c, ok := e.(*kube.Change)
		if !ok || c.Key != (kube.Key{Kind: kube.NodeKind, Name: r.Node}) {
			return
		}
		if node, ok := c.New.(*corev1.Node); !ok || node.Status.NodeInfo.BootID != now.Status.NodeInfo.BootID && kube.NodeReady(node) {
			stop()
			r.busy--
			r.later(0, r.finish)
		}
	})
	r.check(r.cluster.PowerOn(r.Node))
}

func (r *reboot) finish() {
	if r.Announce > 0 {
		r.check(r.releaseCordon(r.Node))
	}
	r.fault.heal()
}
