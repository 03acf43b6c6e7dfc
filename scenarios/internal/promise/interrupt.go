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

// watchInterrupts checks NoNeedlessInterrupt: a machine carries out each interrupt at most once for a revision,
// and only if something changed that calls for it. A node is not cordoned for a change that needs no interrupt.
func watchInterrupts(run *observer) {
	w := &interrupts{run: run, history: trackSpecHistory(run), histories: map[rolloutNode]*interruptHistory{}}
	onStateLost(run, func(rn rolloutNode, byOthers bool) {
		w.histories[rn] = &interruptHistory{editedByOthers: byOthers, recordLost: run.Now()}
	})
	on(run, rolloutKind, func(c *kube.Change, _, after *v1alpha1.NodeRollout) {
		if after == nil {
			maps.DeleteFunc(w.histories, func(rn rolloutNode, _ *interruptHistory) bool { return rn.rollout == c.Key.Name })
		}
	})
	on(run, kube.NodeKind, w.nodeChanged)
	onFinish(run, func(rn rolloutNode, n int64, _ *corev1.Node) {
		run.Tested()
		h := w.historyOf(rn)
		h.finished, h.changed, h.editedByOthers = w.history.revision(rn.rollout, n), revisionDiff{}, false
	})
	onDueAgain(run, func(rn rolloutNode) {
		h := w.historyOf(rn)
		h.changed.installer, h.done = true, nil
	})
	onEvent(run, w.effect)
	onAction(run, func(act action) {
		if act.verb == permitsInterrupt {
			act.blame(run, "permit for an outdated interrupt", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
				return whyInterruptOutdated(world, r, node, act)
			})
		}
		if act.verb != cordons {
			return
		}
		// The same write may record that an installer has touched the node.
		node := getNode(run, act.node)
		act.blame(run, "cordon without a change", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
			if n := needsOf(world, r, node); n.known && !n.interrupt {
				return "the change needs no interrupt"
			}
			return ""
		})
	})
}

// whyInterruptOutdated says why an ordered interrupt is no longer what its node needs, or returns "".
func whyInterruptOutdated(world view, r *v1alpha1.NodeRollout, node *corev1.Node, act action) string {
	order := agentOrder(world, act.pod)
	record := recordOn(world, node, r.Name)
	switch n := needsOf(world, r, node); {
	case !n.known || latestRevision(world, r).Spec.Revision != act.revision:
		return ""
	case record.Staged == nil:
		return "its record showed no installer that was waiting for an interrupt"
	default:
		return objectIf(n.reboot != order.Reboot, "the spec had been edited to ask for another kind of interrupt")
	}
}

type interrupts struct {
	run       *observer
	history   *specHistory
	histories map[rolloutNode]*interruptHistory
}

type interruptHistory struct {
	// finished is the last revision that the node finished. changed is what installers may have changed since.
	finished *v1alpha1.NodeRolloutRevisionSpec
	changed  revisionDiff
	// editedByOthers is true while the node's record is one that someone else wrote.
	editedByOthers bool
	// recordLost is when the record was last lost. Interrupts that were ordered before then may be ordered again.
	recordLost time.Time
	done       []pastInterrupt
}

// pastInterrupt is an interrupt that was carried out.
type pastInterrupt struct {
	revision int64
	effect   kube.EffectType
	name     string
	// installer is the name of the installer's pod, if an installer caused the restart.
	installer string
	// rebootAccepted is when the machine accepted a reboot, until the node
	// shows a new boot ID. A reboot that never happens may be ordered again.
	rebootAccepted time.Time
}

func (w *interrupts) historyOf(rn rolloutNode) *interruptHistory {
	if w.histories[rn] == nil {
		w.histories[rn] = &interruptHistory{}
	}
	return w.histories[rn]
}

// nodeChanged counts an installer as having run from the moment that it
// is ordered, since after a crash nobody can tell whether its pod ran.
func (w *interrupts) nodeChanged(_ *kube.Change, before, after *corev1.Node) {
	if holder(before) != "" && after != nil && before.Status.NodeInfo.BootID != after.Status.NodeInfo.BootID {
		h := w.historyOf(rolloutNode{holder(before), after.Name})
		// If core has given up on its reboot, the new boot may be someone else's doing.
		if n := len(h.done); n > 0 && (workOn(w.run, before).Retries == 0 || workOn(w.run, before).Order != nil && w.run.Now().Sub(h.done[n-1].rebootAccepted) < slowShutdown) {
			h.done[n-1].rebootAccepted = time.Time{}
		}
	}
	if annotation(after, nodestate.AnnotationWork) == annotation(before, nodestate.AnnotationWork) {
		return
	}
	if work := workOn(w.run, after); work.Order != nil && work.Order.Stage == v1alpha1.PodStageInstall {
		h := w.historyOf(rolloutNode{work.Rollout, after.Name})
		h.changed.add(h.finished, w.history.revision(work.Rollout, work.Revision))
	}
}

func (w *interrupts) effect(e *kube.Effect) {
	pod, _ := e.Pod.(*corev1.Pod)
	if stageOf(pod) == "" {
		return
	}
	if e.Type == machine.EffectInstalling {
		// A deleted installer is recreated under the same name, so forget the restarts of its first run.
		h := w.historyOf(rolloutNodeOf(pod))
		h.done = slices.DeleteFunc(h.done, func(a pastInterrupt) bool { return a.installer == pod.Name })
	}
	what, wanted := describeEffect(e)
	if wanted == nil {
		return
	}
	rn := rolloutNodeOf(pod)
	h, this := w.historyOf(rn), pastInterrupt{revision: revisionOf(pod), effect: e.Type, name: e.Name}
	if stageOf(pod) == v1alpha1.PodStageInstall {
		this.installer = pod.Name
	}
	if e.Type == kube.EffectReboot {
		this.rebootAccepted = e.At
	}
	order := agentOrder(w.run, pod)
	repeated := slices.ContainsFunc(h.done, func(a pastInterrupt) bool {
		// An installer that runs again may restart the pod again, so
		// the restarts of an abandoned installer do not count.
		counts := a.installer == "" || a.installer == order.Installation
		return counts && a.rebootAccepted.IsZero() && a.revision == this.revision && a.effect == this.effect && a.name == this.name
	})
	if pod.CreationTimestamp.After(h.recordLost) {
		h.done = append(h.done, this)
	}
	h.changed.add(h.finished, w.history.revision(rn.rollout, this.revision))
	called := slices.ContainsFunc(w.history.specs[rn.rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return callsFor(s, &h.changed, wanted) })
	objects := append(rn.keys(), kube.KeyOf(pod))
	switch {
	case repeated:
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller %s node %s a second time for revision %d of rollout %s.", what, rn.node, this.revision, rn.rollout),
			Cause:   "interrupted twice", Objects: objects,
		})
	case !called && !h.editedByOthers:
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller %s node %s for revision %d of rollout %s, though what had changed there (%s) does not call for that.",
				what, rn.node, this.revision, rn.rollout, &h.changed),
			Cause: "interrupt without a change", Objects: objects,
		})
	}
}

// describeEffect returns words for a reboot or a restart, and a test of whether an interrupt asks for it.
func describeEffect(e *kube.Effect) (string, func(v1alpha1.Interrupt) bool) {
	switch e.Type {
	case kube.EffectReboot:
		return "rebooted", isReboot
	case kube.EffectRestartService:
		return "restarted service " + e.Name + " on", func(i v1alpha1.Interrupt) bool { return slices.Contains(i.Services, e.Name) }
	case kube.EffectRestartStaticPod:
		return "restarted static pod " + e.Name + " on", func(i v1alpha1.Interrupt) bool { return slices.Contains(i.StaticPods, e.Name) }
	default:
		return "", nil
	}
}
