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

// watchSlots is SlotKept: a node keeps its cordon until its reboot is over, and its slot until
// the members and budgeted pods that the work took down are back.
func watchSlots(run plugin.Run) {
	w := &slotKeeper{run: run, debts: map[string]*disturbance{}, readyAt: map[kube.Key]time.Time{}}
	onMove(run, func(m move) {
		if m.verb == evicts && serving(m.pod) && ownerKind(m.pod) == "StatefulSet" && member(run, m.pod) {
			w.of(m.node).down[kube.KeyOf(m.pod)] = true
		}
	})
	onEffect(run, w.effect)
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if after != nil && serving(after) && (before == nil || !serving(before) || !readinessChanged(before).Equal(readinessChanged(after))) {
			w.readyAt[c.Key] = run.Now()
			for _, d := range w.debts {
				delete(d.down, c.Key)
			}
		}
	})
	onForget(run, func(j job, _ bool) { delete(w.debts, j.node) })
	on(run, kube.NodeKind, w.nodeChanged)
}

type slotKeeper struct {
	run   plugin.Run
	debts map[string]*disturbance
	// readyAt is when each pod was last shown to become ready.
	readyAt map[kube.Key]time.Time
}

// disturbance is what the present hold has done to a node.
type disturbance struct {
	// down holds the pods that have not been ready since.
	down map[kube.Key]bool
	// boot is the one that a reboot was to end.
	boot                  string
	rebooted, shakenUntil time.Time
}

func (w *slotKeeper) of(node string) *disturbance {
	if w.debts[node] == nil {
		w.debts[node] = &disturbance{down: map[kube.Key]bool{}}
	}
	return w.debts[node]
}

func (w *slotKeeper) effect(e *kube.Effect) {
	by, _ := e.Pod.(*corev1.Pod)
	node := getNode(w.run, e.Node)
	if stageOf(by) != v1alpha1.PodStageInterrupt || holder(node) == "" {
		return
	}
	d, r := w.of(e.Node), getRollout(w.run, holder(node))
	if e.Type == kube.EffectReboot {
		d.boot, d.rebooted = node.Status.NodeInfo.BootID, e.At
	}
	for _, pod := range w.run.PodsOn(e.Node) {
		belongs := serving(pod) && member(w.run, pod)
		// A pod that became ready after the last check is one that no budget was asked to spare.
		counted := serving(pod) && e.At.Sub(w.readyAt[kube.KeyOf(pod)]) >= checkAge
		switch {
		case belongs && e.Type == kube.EffectRestartService:
			if until := e.At.Add(max(shakeTime, longestProbe(pod))); until.After(d.shakenUntil) {
				d.shakenUntil = until
			}
		case belongs && e.Type == kube.EffectRestartStaticPod && pod.Name == e.Name+"-"+e.Node,
			e.Type == kube.EffectReboot && (belongs || r != nil && counted && len(budgetsLeftOver(w.run, pod, &r.Spec)) > 0):
			d.down[kube.KeyOf(pod)] = true
		}
	}
}

func (w *slotKeeper) nodeChanged(c *kube.Change, before, after *corev1.Node) {
	d := w.debts[c.Key.Name]
	if d == nil {
		return
	}
	if holder(after) == "" {
		delete(w.debts, c.Key.Name)
	}
	if !own(c) || before == nil || after == nil {
		return
	}
	m, now := move{job: job{holder(before), after.Name}, verb: "let go of"}, w.run.Now()
	if cordoned(before) && !cordoned(after) && after.Status.NodeInfo.BootID == d.boot && now.Sub(d.rebooted) < slowShutdown-margin {
		m.verb = "uncordoned"
		w.run.Fail(m.finding("uncordoned under a reboot", "the reboot that it had accepted was still to come"))
	}
	if !releases(c, before, after) {
		return
	}
	w.run.Tested()
	revision := workOn(before).Revision
	if withdrawn(w.run, m.job, revision) != "" || annotation(before, nodestate.AnnotationReset) != "" {
		return
	}
	m.blame(w.run, "slot freed early", func(world kube.Reader, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
		if rev := latest(world, r); rev == nil || archived(rev) || withdrawn(world, m.job, revision) != "" {
			return ""
		}
		if now.Before(d.shakenUntil.Add(-time.Second)) && slices.ContainsFunc(world.PodsOn(m.node), func(p *corev1.Pod) bool { return member(world, p) }) {
			return "its members had not outlasted their probes since its services were restarted"
		}
		for _, key := range slices.SortedFunc(maps.Keys(d.down), kube.Key.Compare) {
			pod, ok := world.Get(key).(*corev1.Pod)
			if ok && !finished(pod) && (member(world, pod) || pod.DeletionTimestamp == nil && len(budgetsLeftOver(world, pod, &r.Spec)) > 0) {
				return fmt.Sprintf("%s had not been ready since it was taken down", key)
			}
		}
		return ""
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
