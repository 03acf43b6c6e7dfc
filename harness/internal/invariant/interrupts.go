package invariant

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// rebootTimeout is how long after a reboot command the machine is still expected to go down.
	rebootTimeout = 10 * time.Minute
	// restartTime is how long a restart in place is taken to last if the member's status never shows its end.
	restartTime = time.Minute
)

// interrupts holds the reboots and restarts that the controller has ordered, and
// what it has done to members that may still look healthy.
//
// It describes the present, but is also applied to earlier states of the cluster. A controller knows its own
// actions without reading them back, and an action that is over by now is not held against it.
type interrupts struct {
	run Run
	// recount is called when the interrupts that affect a node's members have changed.
	recount func(node string)
	started bool
	// orders holds each node's orders, including those that are held or have expired.
	orders map[string][]*order
	// carried holds the same orders by the objects that carry them.
	carried map[kube.Key]*order
	// rebooting holds the machines that were asked to reboot and are not back, each
	// with a function that stops the wait for it to go down.
	rebooting map[string]func()
	restarts  map[kube.Key]restart
	// removed holds the members that the controller has removed, or had removed.
	removed map[types.UID]bool
	// scenarioPods holds the pods that steps of the scenario created.
	scenarioPods map[types.UID]bool
}

func newInterrupts(run Run, recount func(string)) *interrupts {
	a := &interrupts{
		run: run, recount: recount, orders: map[string][]*order{}, carried: map[kube.Key]*order{}, rebooting: map[string]func(){},
		restarts: map[kube.Key]restart{}, removed: map[types.UID]bool{}, scenarioPods: map[types.UID]bool{},
	}
	run.OnEvent(func(event kube.Event) {
		_, zero := event.(*kube.TimeZero)
		a.started = a.started || zero
	})
	return a
}

// order is an interrupt that an object asks for.
type order struct {
	plugin.Interrupt
	key kube.Key
	// given is when the object first carried the order.
	given time.Time
	// own is false if a step of the scenario gave the order.
	own bool
}

func (o *order) hits(pod *corev1.Pod) bool { return o.Hits == nil || o.Hits(pod) }

// expiry is when the order can no longer be carried out. It is zero if the order never expires.
func (o *order) expiry() time.Time {
	if end := o.given.Add(o.Lasts); o.Lasts > 0 && (o.Expires.IsZero() || end.Before(o.Expires)) {
		return end
	}
	return o.Expires
}

func (o *order) mayAct(now time.Time) bool {
	return o != nil && !o.Held && (o.expiry().IsZero() || now.Before(o.expiry()))
}

// restart is a restart that a member's status may not show yet.
type restart struct {
	// before is the member's readiness at the time of the restart.
	before readiness
	at     time.Time
	// outageEnds is set after a restart of services, which the member's status may never show.
	outageEnds time.Time
}

// follow updates the order that an object carries. It calls judge if the commit releases an order or extends its expiry.
func (a *interrupts) follow(c *kube.Change, judge func(*order)) {
	if a.started && c.Old == nil && c.Actor == kube.ActorScenario && c.Key.Kind == kube.PodKind {
		a.scenarioPods[c.New.GetUID()] = true
	}
	orderIn, now := a.run.Operator().Interrupts, a.run.Now()
	if orderIn == nil {
		return
	}
	before := a.carried[c.Key]
	var after *order
	if c.New != nil {
		if i := orderIn(c.New); i != nil {
			after = &order{Interrupt: *i, key: c.Key, given: now, own: c.Actor != kube.ActorScenario || !a.started}
		}
	}
	if before != nil && after != nil && before.Node == after.Node {
		a.update(before, after, c, judge)
		return
	}
	if before != nil {
		if a.orders[before.Node] = slices.DeleteFunc(a.orders[before.Node], func(o *order) bool { return o == before }); len(a.orders[before.Node]) == 0 {
			delete(a.orders, before.Node)
		}
		delete(a.carried, c.Key)
		a.recount(before.Node)
	}
	if after != nil {
		held := &order{given: now, own: after.own, Interrupt: plugin.Interrupt{Held: true}}
		a.orders[after.Node] = append(a.orders[after.Node], held)
		a.carried[c.Key] = held
		a.update(held, after, c, judge)
	}
}

func (a *interrupts) update(o, next *order, c *kube.Change, judge func(*order)) {
	now := a.run.Now()
	next.given, next.own = o.given, o.own
	could, can, expiry := o.mayAct(now), next.mayAct(now), next.expiry()
	renewed := can && (!could || !o.expiry().IsZero() && (expiry.IsZero() || expiry.After(o.expiry())))
	if renewed && c.Actor == kube.ActorController {
		next.own = true
		judge(next)
	}
	*o = *next
	if renewed && !expiry.IsZero() {
		a.run.After(expiry.Sub(now), func() {
			if !o.mayAct(a.run.Now()) {
				a.recount(o.Node)
			}
		})
	}
	if could != can {
		a.recount(o.Node)
	}
}

// isOwn reports whether the controller caused what a machine has just done.
func (a *interrupts) isOwn(e *kube.Effect) bool {
	if orders := a.orders[e.Node]; len(orders) > 0 {
		return slices.ContainsFunc(orders, func(o *order) bool { return o.own })
	}
	return e.Pod == nil || !a.scenarioPods[e.Pod.GetUID()]
}

// disruptionBy describes what a machine has just done. It is nil if the controller did not cause it.
func (a *interrupts) disruptionBy(e *kube.Effect) *disruption {
	if !a.isOwn(e) {
		return nil
	}
	orders := a.orders[e.Node]
	d := &disruption{node: e.Node, late: true, stops: e.Type != kube.EffectRestartService, written: nodeKey(e.Node)}
	switch e.Type {
	case kube.EffectReboot:
		d.did, d.cause = "rebooted node "+e.Node, "rebooted a node"
		d.hits = func(*corev1.Pod) bool { return true }
	case kube.EffectRestartStaticPod:
		d.did, d.cause = fmt.Sprintf("restarted static pod %s on node %s", e.Name, e.Node), "restarted a static pod"
		d.hits = func(p *corev1.Pod) bool { return p.Name == e.Name+"-"+e.Node }
	default:
		// Only the plug-in knows which pods a service takes with it.
		d.did, d.cause = fmt.Sprintf("restarted service %s on node %s", e.Name, e.Node), "restarted a service"
		d.hits = func(p *corev1.Pod) bool { return slices.ContainsFunc(orders, func(o *order) bool { return o.hits(p) }) }
	}
	if e.Pod != nil {
		d.written = kube.KeyOf(e.Pod)
		d.did += " (" + d.written.String() + ")"
	}
	return d
}

// recordEffect records which members the controller's reboot or restart has taken down.
func (a *interrupts) recordEffect(e *kube.Effect, d *disruption) {
	node := e.Node
	switch e.Type {
	case kube.EffectReboot:
		a.machineBack(node)
		a.rebooting[node] = a.run.After(rebootTimeout, func() {
			delete(a.rebooting, node)
			a.recount(node)
		})
	case kube.EffectRestartStaticPod:
		a.recordRestart(node, d.hits)
	default:
		for _, o := range a.orders[node] {
			if o.ServiceOutage > 0 {
				a.recordServiceOutage(o)
			}
		}
	}
}

func (a *interrupts) recordRestart(node string, hits func(*corev1.Pod) bool) {
	for _, pod := range a.run.PodsOn(node) {
		if s := a.restarts[podKey(pod)]; hits(pod) {
			s.before, s.at = readinessOf(pod), a.run.Now()
			a.restarts[podKey(pod)] = s
		}
	}
}

func (a *interrupts) recordServiceOutage(o *order) {
	node := o.Node
	for _, pod := range a.run.PodsOn(node) {
		if s := a.restarts[podKey(pod)]; o.hits(pod) {
			s.outageEnds = a.run.Now().Add(o.ServiceOutage)
			a.restarts[podKey(pod)] = s
		}
	}
	a.run.After(o.ServiceOutage, func() { a.recount(node) })
}

func (a *interrupts) machineOff(node string) {
	if stop := a.rebooting[node]; stop != nil {
		stop()
		a.recordRestart(node, func(*corev1.Pod) bool { return true })
	}
}

func (a *interrupts) machineBack(node string) {
	if stop := a.rebooting[node]; stop != nil {
		stop()
		delete(a.rebooting, node)
	}
}

// tookDown says how the controller has taken a member down, or is empty if it has not.
func (a *interrupts) tookDown(pod *corev1.Pod) string {
	switch s := a.restarts[podKey(pod)]; {
	case a.removed[pod.UID]:
		return "terminating"
	case a.rebooting[pod.Spec.NodeName] != nil, !s.at.IsZero() && s.before == readinessOf(pod):
		return "restarting"
	case a.run.Now().Before(s.outageEnds):
		return "on a node whose services had just been restarted"
	}
	return ""
}

// threatens reports whether an order that hits a member may still be carried out.
func (a *interrupts) threatens(pod *corev1.Pod) bool {
	return slices.ContainsFunc(a.orders[pod.Spec.NodeName], func(o *order) bool { return o.mayAct(a.run.Now()) && o.hits(pod) })
}

// interrupting reports whether a member is under an interrupt, from the order until its machine is back.
func (a *interrupts) interrupting(pod *corev1.Pod) bool {
	s, now := a.restarts[podKey(pod)], a.run.Now()
	return a.threatens(pod) || a.rebooting[pod.Spec.NodeName] != nil || now.Before(s.outageEnds) ||
		now.Before(s.at.Add(restartTime)) && s.before == readinessOf(pod)
}
