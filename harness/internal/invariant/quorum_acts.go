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
	// rebootPatience is how long a machine that was asked to reboot is expected to go down.
	rebootPatience = 10 * time.Minute
	// restartTime bounds a restart in place, for a member whose status never shows its end.
	restartTime = time.Minute
)

// acts are what the controller has ordered, and what it has done to members that may still look healthy.
//
// They describe the present, and are applied to earlier states too: a controller
// knows its own acts without looking, and one that is over by now is forgiven.
type acts struct {
	run Run
	// recount is called when what hangs over a node's members has changed.
	recount func(node string)
	started bool
	// orders are by node, held and lapsed ones included.
	orders map[string][]*order
	// rebooting holds the machines that were asked to reboot and are not back, each
	// with a function that stops the wait for it to go down.
	rebooting map[string]func()
	struck    map[kube.Key]strike
	// removed holds the members that the controller has removed, or had removed.
	removed map[types.UID]bool
	// planted holds the pods that steps of the scenario made.
	planted map[types.UID]bool
}

func newActs(run Run, recount func(string)) *acts {
	return &acts{
		run: run, recount: recount, orders: map[string][]*order{}, rebooting: map[string]func(){},
		struck: map[kube.Key]strike{}, removed: map[types.UID]bool{}, planted: map[types.UID]bool{},
	}
}

type order struct {
	plugin.Interrupt
	key kube.Key
	// given is when its object first held it.
	given time.Time
	// own is false for one that a step of the scenario gave.
	own bool
}

func (o *order) hits(pod *corev1.Pod) bool { return o.Hits == nil || o.Hits(pod) }

// lapses is zero if it never does.
func (o *order) lapses() time.Time {
	if end := o.given.Add(o.Lasts); o.Lasts > 0 && (o.Expires.IsZero() || end.Before(o.Expires)) {
		return end
	}
	return o.Expires
}

func (o *order) mayAct(now time.Time) bool {
	return o != nil && !o.Held && (o.lapses().IsZero() || now.Before(o.lapses()))
}

// strike is a restart that a member's status may not show yet.
type strike struct {
	// before is its readiness when it was restarted, at the time at.
	before readiness
	at     time.Time
	// outageEnds is set after a restart of services, which need never show.
	outageEnds time.Time
}

// follow keeps up with what an object orders. It calls judge if the commit lets an order act, or act for longer.
func (a *acts) follow(c *kube.Change, judge func(*order)) {
	if a.started && c.Old == nil && c.Actor == kube.ActorScenario && c.Key.Kind == kube.PodKind {
		a.planted[c.New.GetUID()] = true
	}
	interrupts, now := a.run.Operator().Interrupts, a.run.Now()
	if interrupts == nil {
		return
	}
	var before, after *order
	for _, orders := range a.orders {
		if i := slices.IndexFunc(orders, func(o *order) bool { return o.key == c.Key }); i >= 0 {
			before = orders[i]
		}
	}
	if c.New != nil {
		if i := interrupts(c.New); i != nil {
			after = &order{Interrupt: *i, key: c.Key, given: now, own: c.Actor != kube.ActorScenario || !a.started}
		}
	}
	if before != nil && after != nil && before.Node == after.Node {
		a.amend(before, after, c, judge)
		return
	}
	if before != nil {
		if a.orders[before.Node] = slices.DeleteFunc(a.orders[before.Node], func(o *order) bool { return o == before }); len(a.orders[before.Node]) == 0 {
			delete(a.orders, before.Node)
		}
		a.recount(before.Node)
	}
	if after != nil {
		held := &order{given: now, own: after.own, Interrupt: plugin.Interrupt{Held: true}}
		a.orders[after.Node] = append(a.orders[after.Node], held)
		a.amend(held, after, c, judge)
	}
}

func (a *acts) amend(o, next *order, c *kube.Change, judge func(*order)) {
	now := a.run.Now()
	next.given, next.own = o.given, o.own
	could, can, lapses := o.mayAct(now), next.mayAct(now), next.lapses()
	renewed := can && (!could || !o.lapses().IsZero() && (lapses.IsZero() || lapses.After(o.lapses())))
	if renewed && c.Actor == kube.ActorController {
		next.own = true
		judge(next)
	}
	*o = *next
	if renewed && !lapses.IsZero() {
		a.run.After(lapses.Sub(now), func() {
			if !o.mayAct(a.run.Now()) {
				a.recount(o.Node)
			}
		})
	}
	if could != can {
		a.recount(o.Node)
	}
}

// owns reports whether what a machine has just done was the controller's act.
func (a *acts) owns(e *kube.Effect) bool {
	if orders := a.orders[e.Node]; len(orders) > 0 {
		return slices.ContainsFunc(orders, func(o *order) bool { return o.own })
	}
	return e.Pod == nil || !a.planted[e.Pod.GetUID()]
}

// disruptionBy describes what a machine has just done, or is nil if that was not the controller's act.
func (a *acts) disruptionBy(e *kube.Effect) *disruption {
	if !a.owns(e) {
		return nil
	}
	orders := a.orders[e.Node]
	d := &disruption{node: e.Node, late: true, written: kube.Key{Kind: kube.NodeKind, Name: e.Node}}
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

// land notes what an act of the controller's has taken down.
func (a *acts) land(e *kube.Effect, d *disruption) {
	node := e.Node
	switch e.Type {
	case kube.EffectReboot:
		a.machineBack(node)
		a.rebooting[node] = a.run.After(rebootPatience, func() {
			delete(a.rebooting, node)
			a.recount(node)
		})
	case kube.EffectRestartStaticPod:
		a.strike(node, d.hits)
	default:
		for _, o := range a.orders[node] {
			if o.ServiceOutage > 0 {
				a.outage(o)
			}
		}
	}
}

func (a *acts) strike(node string, hits func(*corev1.Pod) bool) {
	for _, pod := range a.run.PodsOn(node) {
		if s := a.struck[podKey(pod)]; hits(pod) {
			s.before, s.at = readinessOf(pod), a.run.Now()
			a.struck[podKey(pod)] = s
		}
	}
}

func (a *acts) outage(o *order) {
	node := o.Node
	for _, pod := range a.run.PodsOn(node) {
		if s := a.struck[podKey(pod)]; o.hits(pod) {
			s.outageEnds = a.run.Now().Add(o.ServiceOutage)
			a.struck[podKey(pod)] = s
		}
	}
	a.run.After(o.ServiceOutage, func() { a.recount(node) })
}

func (a *acts) machineOff(node string) {
	if stop := a.rebooting[node]; stop != nil {
		stop()
		a.strike(node, func(*corev1.Pod) bool { return true })
	}
}

func (a *acts) machineBack(node string) {
	if stop := a.rebooting[node]; stop != nil {
		stop()
		delete(a.rebooting, node)
	}
}

// tookDown says how the controller has taken a member down, or is empty if it has not.
func (a *acts) tookDown(pod *corev1.Pod) string {
	switch s := a.struck[podKey(pod)]; {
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
func (a *acts) threatens(pod *corev1.Pod) bool {
	return slices.ContainsFunc(a.orders[pod.Spec.NodeName], func(o *order) bool { return o.mayAct(a.run.Now()) && o.hits(pod) })
}

// interrupting reports whether a member is under an interrupt, from the order until its machine is back.
func (a *acts) interrupting(pod *corev1.Pod) bool {
	s, now := a.struck[podKey(pod)], a.run.Now()
	return a.threatens(pod) || a.rebooting[pod.Spec.NodeName] != nil || now.Before(s.outageEnds) ||
		now.Before(s.at.Add(restartTime)) && s.before == readinessOf(pod)
}
