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
	// serviceRestartWait is the least time that core allows for a
	// restart of services to show in the readiness of members.
	serviceRestartWait = time.Minute
	// slowShutdown is how long a machine may take to go down after it has accepted a reboot.
	slowShutdown = 10 * time.Minute
	// maxCheckAge is how old core's last quorum check may be when a machine acts.
	maxCheckAge = 10 * time.Second
)

// watchSlots checks SlotKept: a node stays cordoned until its reboot is over, and
// keeps its slot until the pods that the work took down are back. Even a node that
// the rollout no longer wants keeps its slot while those pods show stale readiness.
func watchSlots(run *observer) {
	w := &slotHolds{run: run, holds: map[string]*disruption{}, readyAt: map[kube.Key]time.Time{}, everDown: map[kube.Key]bool{}}
	onAction(run, w.record)
	onEvent(run, w.effect)
	on(run, kube.PodKind, w.podChanged)
	onStateLost(run, func(rn rolloutNode, byOthers bool) {
		if byOthers {
			delete(w.holds, rn.node)
			w.of(rn.node).editedByOthers = true
		}
	})
	on(run, kube.NodeKind, w.nodeChanged)
}

type slotHolds struct {
	run   *observer
	holds map[string]*disruption
	// readyAt is when each pod was last shown to become ready.
	readyAt map[kube.Key]time.Time
	// everDown holds the pods that some hold has taken down. A change to any other pod needs no search of the holds.
	everDown map[kube.Key]bool
}

// disruption is what the current hold has done to a node.
type disruption struct {
	down map[kube.Key]*disruptedPod
	// podsAtOrder holds the node's pods as they were at the last order.
	// steadyPods holds the pods that kept serving from an order until its permit.
	podsAtOrder, steadyPods map[kube.Key]*corev1.Pod
	// servingMembers holds the members that were serving up to the last permit.
	// restartedUnder holds those of them whose node then had its services restarted.
	servingMembers, restartedUnder []*corev1.Pod
	// boot is the boot ID from before the reboot.
	boot                  string
	rebooted, probesUntil time.Time
	// installerBegan is true once an installer has begun to run.
	installerBegan bool
	// editedByOthers is true once someone else has edited the node's work or record.
	editedByOthers bool
}

func (w *slotHolds) of(node string) *disruption {
	if w.holds[node] == nil {
		w.holds[node] = &disruption{down: map[kube.Key]*disruptedPod{}, steadyPods: map[kube.Key]*corev1.Pod{}}
	}
	return w.holds[node]
}

func (w *slotHolds) record(act action) {
	switch d := w.of(act.node); {
	case act.verb == evicts && kube.PodServing(act.pod) && isMember(w.run, act.pod):
		d.down[kube.KeyOf(act.pod)] = &disruptedPod{pod: act.pod, at: w.run.Now(), member: true}
		w.everDown[kube.KeyOf(act.pod)] = true
	case act.verb == ordersInstall || act.verb == ordersInterrupt:
		d.podsAtOrder = map[kube.Key]*corev1.Pod{}
		for _, pod := range w.run.PodsOn(act.node) {
			d.podsAtOrder[kube.KeyOf(pod)] = pod
		}
	case act.verb == permitsInstall || act.verb == permitsInterrupt && ordersRebootOrServiceRestart(w.run, act.pod):
		d.servingMembers = nil
		for _, pod := range w.run.PodsOn(act.node) {
			if was := d.podsAtOrder[kube.KeyOf(pod)]; samePod(was, pod) && kube.PodServing(was) && kube.PodServing(pod) && readinessChanged(was).Equal(readinessChanged(pod)) {
				if d.steadyPods[kube.KeyOf(pod)] = pod; act.verb == permitsInterrupt && isMember(w.run, pod) {
					d.servingMembers = append(d.servingMembers, pod)
				}
			} else if act.verb == permitsInstall && !d.installerBegan {
				// No installer has run yet, so the change is not what broke the pod.
				delete(d.steadyPods, kube.KeyOf(pod))
			}
		}
	}
}

func samePod(was, pod *corev1.Pod) bool { return was != nil && was.UID == pod.UID }

func (w *slotHolds) effect(e *kube.Effect) {
	by, _ := e.Pod.(*corev1.Pod)
	node := getNode(w.run, e.Node)
	if e.Type == machine.EffectInstalling && holder(node) != "" {
		w.of(e.Node).installerBegan = true
	}
	if what, _ := describeEffect(e); what == "" || stageOf(by) == "" || holder(node) == "" {
		return
	}
	d, order := w.of(e.Node), workOn(w.run, node).Order
	remembered := !d.editedByOthers && order != nil && order.Pod == by.Name
	installer := stageOf(by) == v1alpha1.PodStageInstall
	if installer && !remembered {
		return
	}
	if e.Type == kube.EffectRestartService && remembered {
		d.restartedUnder = append(d.restartedUnder, d.servingMembers...)
	}
	if e.Type == kube.EffectReboot {
		d.boot, d.rebooted = node.Status.NodeInfo.BootID, e.At
	}
	for _, pod := range w.run.PodsOn(e.Node) {
		switch {
		case e.Type == kube.EffectRestartService:
			if until := e.At.Add(max(serviceRestartWait, longestProbe(pod))); kube.PodServing(pod) && isMember(w.run, pod) && until.After(d.probesUntil) {
				d.probesUntil = until
			}
		case e.Type == kube.EffectReboot || pod.Name == mirrorName(e.Name, e.Node):
			if disrupted := w.disruptedBy(pod, e, remembered); disrupted != nil {
				disrupted.unconfirmed = installer
				d.down[kube.KeyOf(pod)], w.everDown[kube.KeyOf(pod)] = disrupted, true
			}
		}
	}
}

// disruptedBy returns what core must wait for after a reboot or
// restart hits a pod, or nil if it need not wait for that pod.
func (w *slotHolds) disruptedBy(pod *corev1.Pod, e *kube.Effect, remembered bool) *disruptedPod {
	d, key, r := w.of(e.Node), kube.KeyOf(pod), getRollout(w.run, holder(getNode(w.run, e.Node)))
	disrupted := &disruptedPod{pod: pod, at: e.At, cause: e.Type, member: isMember(w.run, pod)}
	steady := remembered && samePod(d.steadyPods[key], pod)
	// If a pod became ready after core's last check, core did not check its PodDisruptionBudget.
	counted := kube.PodServing(pod) && e.At.Sub(w.readyAt[key]) >= maxCheckAge
	switch {
	case pod.DeletionTimestamp != nil:
	case steady && (disrupted.member || isDaemonPod(pod) || isMirrorPod(pod)):
		return disrupted
	case disrupted.member && (kube.PodServing(pod) || remembered && samePod(d.podsAtOrder[key], pod)):
		disrupted.waitUntil = e.At.Add(brokenMemberWait - clockMargin)
		return disrupted
	case e.Type == kube.EffectReboot && r != nil && counted && len(budgetsOverStayingPod(w.run, pod, &r.Spec)) > 0:
		return disrupted
	}
	return nil
}

func (w *slotHolds) podChanged(c *kube.Change, before, after *corev1.Pod) {
	if after == nil {
		delete(w.readyAt, c.Key)
		return
	}
	if kube.PodServing(after) && (before == nil || !kube.PodServing(before) || !readinessChanged(before).Equal(readinessChanged(after))) {
		w.readyAt[c.Key] = w.run.Now()
	}
	if w.everDown[c.Key] && kube.PodServing(after) {
		for _, d := range w.holds {
			if disrupted := d.down[c.Key]; disrupted != nil && disrupted.restartShownBy(after) {
				delete(d.down, c.Key)
			}
		}
	}
	if d := w.holds[after.Spec.NodeName]; d != nil && stageOf(after) == v1alpha1.PodStageInterrupt && succeeds(before, after) {
		order := agentOrder(w.run, after)
		for key, disrupted := range d.down {
			if slices.ContainsFunc(order.StaticPods, func(name string) bool { return key.Name == mirrorName(name, after.Spec.NodeName) }) {
				disrupted.unconfirmed = false
			}
		}
	}
}

func (w *slotHolds) nodeChanged(c *kube.Change, before, after *corev1.Node) {
	d := w.holds[c.Key.Name]
	if d == nil {
		return
	}
	if holder(after) == "" {
		delete(w.holds, c.Key.Name)
	}
	if !byController(c) || before == nil || after == nil {
		return
	}
	act := action{rolloutNode: rolloutNode{holder(before), after.Name}, verb: "released"}
	if d.boot != "" && after.Status.NodeInfo.BootID == d.boot {
		if cordoned(before) && !cordoned(after) && w.run.Now().Sub(d.rebooted) < slowShutdown-clockMargin {
			act.verb = "uncordoned"
			w.run.Fail(act.finding("uncordoned under a reboot", "the reboot that it had accepted was still to come"))
		}
		if w.run.Now().Sub(d.rebooted) >= slowShutdown-clockMargin && workOn(w.run, after).Order == nil {
			// Core has given up on the reboot, which took no pod down.
			maps.DeleteFunc(d.down, func(_ kube.Key, disrupted *disruptedPod) bool { return disrupted.cause == kube.EffectReboot })
		}
	}
	if releases(c, before, after) {
		w.run.Tested()
		w.judgeRelease(act, d, before)
	}
}

func (w *slotHolds) judgeRelease(act action, d *disruption, held *corev1.Node) {
	work, now := workOn(w.run, held), w.run.Now()
	abandoned := whyMustRelease(w.run, act.rolloutNode, work.Revision) != "" || annotation(held, nodestate.AnnotationReset) != ""
	act.blame(w.run, "slot freed early", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
		rev := latestRevision(world, r)
		givenUp := abandoned || rev == nil || archived(rev) || whyMustRelease(world, act.rolloutNode, work.Revision) != ""
		if givenUp && d.editedByOthers {
			return ""
		}
		if now.Before(d.probesUntil.Add(-time.Second)) && runsMember(world, act.node) {
			return "the probes of its members had not had time to notice the restart of its services"
		}
		for _, was := range d.restartedUnder {
			if pod, ok := world.Get(kube.KeyOf(was)).(*corev1.Pod); ok && !givenUp && samePod(was, pod) && !kube.PodServing(pod) && isMember(world, pod) {
				return fmt.Sprintf("%s was not ready after the restart of its node's services", kube.KeyOf(pod))
			}
		}
		for _, key := range slices.SortedFunc(maps.Keys(d.down), kube.Key.Compare) {
			switch disrupted := d.down[key]; {
			case disrupted.readinessIsStale(world, now):
				return fmt.Sprintf("%s still showed its readiness from before its restart", key)
			case givenUp || disrupted.unconfirmed || !disrupted.waitUntil.IsZero() && now.After(disrupted.waitUntil):
			case disrupted.stillDown(world, &r.Spec):
				return fmt.Sprintf("%s had not been ready since it was taken down", key)
			case disrupted.unreplaced(world, d.down, work.Started):
				return fmt.Sprintf("no replacement for %s was ready", key)
			}
		}
		return ""
	})
}

// watchLiftedCordons checks that the controller restores a cordon
// which someone removes while an interrupt has its permit.
func watchLiftedCordons(run *observer) {
	lifted := nodeGoals{}
	on(run, kube.NodeKind, func(c *kube.Change, _, after *corev1.Node) {
		name := c.Key.Name
		missing := holder(after) != "" && !cordoned(after) && !heldByNewerRelease(after) && permittedInterrupt(workOn(run, after).Order)
		lifted.set(run, name, missing, func() plugin.Goal {
			return plugin.Goal{Name: "node " + name + " is cordoned again", Within: cordonFixTime, Needs: &plugin.Needs{}, Overdue: func() {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("Node %s has been without its cordon for %s, while its interrupt may still take effect.", name, cordonFixTime),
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
