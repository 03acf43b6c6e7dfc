package promise

import (
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// shakeTime is the least that a restart of services is given to show in its members' readiness.
	shakeTime = time.Minute
	// slowShutdown is how long a reboot that was accepted may take to come.
	slowShutdown = 10 * time.Minute
	// checkAge is how old the last check may be when a machine acts.
	checkAge = 10 * time.Second
)

// watchSlots is SlotKept: a node keeps its cordon until its reboot is over, and its slot until the
// pods that the work took down are back. One that is given up keeps it while their status misleads.
func watchSlots(run *observer) {
	w := &slotKeeper{run: run, holds: map[string]*disturbance{}, readyAt: map[kube.Key]time.Time{}, everDown: map[kube.Key]bool{}}
	onMove(run, w.moved)
	onEvent(run, w.effect)
	on(run, kube.PodKind, w.podChanged)
	onForget(run, func(j job, byOthers bool) {
		if byOthers {
			delete(w.holds, j.node)
			w.of(j.node).damaged = true
		}
	})
	on(run, kube.NodeKind, w.nodeChanged)
}

type slotKeeper struct {
	run   *observer
	holds map[string]*disturbance
	// readyAt is when each pod was last shown to become ready.
	readyAt map[kube.Key]time.Time
	// everDown holds the pods that some hold has taken down. A change to any other pod needs no search of the holds.
	everDown map[kube.Key]bool
}

// disturbance is what the present hold has done to a node.
type disturbance struct {
	down map[kube.Key]*downed
	// ordered holds the node's pods as they were at the last order, and sound those that served from an order to its permit.
	ordered, sound map[kube.Key]*corev1.Pod
	// exposed holds the members that served up to the last permit, and shaken those of them whose services were then restarted.
	exposed, shaken []*corev1.Pod
	// boot is the one that a reboot was to end.
	boot                  string
	rebooted, shakenUntil time.Time
	// touched is set once an installer has begun.
	touched bool
	// damaged is set once someone else has edited what core remembers of the hold.
	damaged bool
}

func (w *slotKeeper) of(node string) *disturbance {
	if w.holds[node] == nil {
		w.holds[node] = &disturbance{down: map[kube.Key]*downed{}, sound: map[kube.Key]*corev1.Pod{}}
	}
	return w.holds[node]
}

func (w *slotKeeper) moved(m move) {
	switch d := w.of(m.node); {
	case m.verb == evicts && kube.PodServing(m.pod) && member(w.run, m.pod):
		d.down[kube.KeyOf(m.pod)] = &downed{pod: m.pod, at: w.run.Now(), member: true}
		w.everDown[kube.KeyOf(m.pod)] = true
	case m.verb == ordersInstall || m.verb == ordersRestart:
		d.ordered = map[kube.Key]*corev1.Pod{}
		for _, pod := range w.run.PodsOn(m.node) {
			d.ordered[kube.KeyOf(pod)] = pod
		}
	case m.verb == permitsInstall || m.verb == permitsRestart && takesAll(w.run, m.pod):
		d.exposed = nil
		for _, pod := range w.run.PodsOn(m.node) {
			if was := d.ordered[kube.KeyOf(pod)]; same(was, pod) && kube.PodServing(was) && kube.PodServing(pod) && readinessChanged(was).Equal(readinessChanged(pod)) {
				if d.sound[kube.KeyOf(pod)] = pod; m.verb == permitsRestart && member(w.run, pod) {
					d.exposed = append(d.exposed, pod)
				}
			} else if m.verb == permitsInstall && !d.touched {
				// No earlier permit was used, so whatever broke the pod since, it was not the change.
				delete(d.sound, kube.KeyOf(pod))
			}
		}
	}
}

func same(was, pod *corev1.Pod) bool { return was != nil && was.UID == pod.UID }

func (w *slotKeeper) effect(e *kube.Effect) {
	by, _ := e.Pod.(*corev1.Pod)
	node := getNode(w.run, e.Node)
	if e.Type == machine.EffectInstalling && holder(node) != "" {
		w.of(e.Node).touched = true
	}
	if what, _ := describe(e); what == "" || stageOf(by) == "" || holder(node) == "" {
		return
	}
	d, order := w.of(e.Node), workOn(w.run, node).Order
	remembered := !d.damaged && order != nil && order.Pod == by.Name
	installer := stageOf(by) == v1alpha1.PodStageInstall
	if installer && !remembered {
		return
	}
	if e.Type == kube.EffectRestartService && remembered {
		d.shaken = append(d.shaken, d.exposed...)
	}
	if e.Type == kube.EffectReboot {
		d.boot, d.rebooted = node.Status.NodeInfo.BootID, e.At
	}
	for _, pod := range w.run.PodsOn(e.Node) {
		switch {
		case e.Type == kube.EffectRestartService:
			if until := e.At.Add(max(shakeTime, longestProbe(pod))); kube.PodServing(pod) && member(w.run, pod) && until.After(d.shakenUntil) {
				d.shakenUntil = until
			}
		case e.Type == kube.EffectReboot || pod.Name == mirrorName(e.Name, e.Node):
			if owed := w.downedBy(pod, e, remembered); owed != nil {
				owed.unproved = installer
				d.down[kube.KeyOf(pod)], w.everDown[kube.KeyOf(pod)] = owed, true
			}
		}
	}
}

// downedBy is nil if nothing is promised about a pod that is being restarted.
func (w *slotKeeper) downedBy(pod *corev1.Pod, e *kube.Effect, remembered bool) *downed {
	d, key, r := w.of(e.Node), kube.KeyOf(pod), getRollout(w.run, holder(getNode(w.run, e.Node)))
	owed := &downed{pod: pod, at: e.At, by: e.Type, member: member(w.run, pod)}
	sound := remembered && same(d.sound[key], pod)
	// A pod that became ready after the last check is one that no budget was asked to spare.
	counted := kube.PodServing(pod) && e.At.Sub(w.readyAt[key]) >= checkAge
	switch {
	case pod.DeletionTimestamp != nil:
	case sound && (owed.member || daemon(pod) || mirror(pod)):
		return owed
	case owed.member && (kube.PodServing(pod) || remembered && same(d.ordered[key], pod)):
		owed.until = e.At.Add(cureTime - margin)
		return owed
	case e.Type == kube.EffectReboot && r != nil && counted && len(budgetsLeftOver(w.run, pod, &r.Spec)) > 0:
		return owed
	}
	return nil
}

func (w *slotKeeper) podChanged(c *kube.Change, before, after *corev1.Pod) {
	if after == nil {
		delete(w.readyAt, c.Key)
		return
	}
	if kube.PodServing(after) && (before == nil || !kube.PodServing(before) || !readinessChanged(before).Equal(readinessChanged(after))) {
		w.readyAt[c.Key] = w.run.Now()
	}
	if w.everDown[c.Key] && kube.PodServing(after) {
		for _, d := range w.holds {
			if owed := d.down[c.Key]; owed != nil && owed.shownBy(after) {
				delete(d.down, c.Key)
			}
		}
	}
	if d := w.holds[after.Spec.NodeName]; d != nil && stageOf(after) == v1alpha1.PodStageInterrupt && succeeds(before, after) {
		order := agentOrder(w.run, after)
		for key, owed := range d.down {
			if slices.ContainsFunc(order.StaticPods, func(name string) bool { return key.Name == mirrorName(name, after.Spec.NodeName) }) {
				owed.unproved = false
			}
		}
	}
}

func (w *slotKeeper) nodeChanged(c *kube.Change, before, after *corev1.Node) {
	d := w.holds[c.Key.Name]
	if d == nil {
		return
	}
	if holder(after) == "" {
		delete(w.holds, c.Key.Name)
	}
	if !own(c) || before == nil || after == nil {
		return
	}
	m := move{job: job{holder(before), after.Name}, verb: "let go of"}
	if d.boot != "" && after.Status.NodeInfo.BootID == d.boot {
		if cordoned(before) && !cordoned(after) && w.run.Now().Sub(d.rebooted) < slowShutdown-margin {
			m.verb = "uncordoned"
			w.run.Fail(m.finding("uncordoned under a reboot", "the reboot that it had accepted was still to come"))
		}
		if w.run.Now().Sub(d.rebooted) >= slowShutdown-margin && workOn(w.run, after).Order == nil {
			// The reboot has been given up, and took nothing down.
			maps.DeleteFunc(d.down, func(_ kube.Key, owed *downed) bool { return owed.by == kube.EffectReboot })
		}
	}
	if releases(c, before, after) {
		w.run.Tested()
		w.judgeRelease(m, d, before)
	}
}

func (w *slotKeeper) judgeRelease(m move, d *disturbance, held *corev1.Node) {
	work, now := workOn(w.run, held), w.run.Now()
	abandoned := withdrawn(w.run, m.job, work.Revision) != "" || annotation(held, nodestate.AnnotationReset) != ""
	m.blame(w.run, "slot freed early", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
		rev := latest(world, r)
		givenUp := abandoned || rev == nil || archived(rev) || withdrawn(world, m.job, work.Revision) != ""
		if givenUp && d.damaged {
			return ""
		}
		if now.Before(d.shakenUntil.Add(-time.Second)) && runsMember(world, m.node) {
			return "its members had not outlasted their probes since its services were restarted"
		}
		for _, was := range d.shaken {
			if pod, ok := world.Get(kube.KeyOf(was)).(*corev1.Pod); ok && !givenUp && same(was, pod) && !kube.PodServing(pod) && member(world, pod) {
				return fmt.Sprintf("%s was not ready after the restart of its node's services", kube.KeyOf(pod))
			}
		}
		for _, key := range slices.SortedFunc(maps.Keys(d.down), kube.Key.Compare) {
			switch owed := d.down[key]; {
			case owed.misleads(world, now):
				return fmt.Sprintf("%s still read ready from before its restart", key)
			case givenUp || owed.unproved || !owed.until.IsZero() && now.After(owed.until):
			case owed.stillDown(world, &r.Spec):
				return fmt.Sprintf("%s had not been ready since it was taken down", key)
			case owed.unreplaced(world, d.down, work.Started):
				return fmt.Sprintf("no replacement for %s was ready", key)
			}
		}
		return ""
	})
}

// watchLiftedCordons sees that a cordon which someone lifts under a permitted interrupt is put back.
func watchLiftedCordons(run *observer) {
	lifted := nodeGoals{}
	on(run, kube.NodeKind, func(c *kube.Change, _, after *corev1.Node) {
		name := c.Key.Name
		owed := holder(after) != "" && !cordoned(after) && !heldByLater(after) && permittedInterrupt(workOn(run, after).Order)
		lifted.set(run, name, owed, func() plugin.Goal {
			return plugin.Goal{Name: "node " + name + " is cordoned again", Within: releaseTime, Needs: &plugin.Needs{}, Overdue: func() {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("Node %s has been without its cordon for %s, while its interrupt may still take effect.", name, releaseTime),
					Cause:   "cordon not put back", Objects: []kube.Key{nodeKey(name)},
				})
			}}
		})
	})
}

// longestProbe is how long a pod may be broken before its status says so.
func longestProbe(pod *corev1.Pod) (longest time.Duration) {
	for i := range pod.Spec.Containers {
		for _, p := range []*corev1.Probe{pod.Spec.Containers[i].ReadinessProbe, pod.Spec.Containers[i].LivenessProbe} {
			if p != nil {
				longest = max(longest, time.Duration(p.PeriodSeconds*p.FailureThreshold+p.TimeoutSeconds)*time.Second)
			}
		}
	}
	return longest
}
