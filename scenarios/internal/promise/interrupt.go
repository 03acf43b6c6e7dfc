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

// watchInterrupts is NoNeedlessInterrupt: a machine carries out each interrupt
// at most once for a revision, and only when something changed that calls for it.
// Nor is a node cordoned for a change that calls for none.
func watchInterrupts(run *observer) {
	w := &interrupts{run: run, archive: newArchive(run), jobs: map[job]*history{}}
	onForget(run, func(j job, byOthers bool) { w.jobs[j] = &history{unknown: byOthers, forgotten: run.Now()} })
	on(run, rolloutKind, func(c *kube.Change, _, after *v1alpha1.NodeRollout) {
		if after == nil {
			maps.DeleteFunc(w.jobs, func(j job, _ *history) bool { return j.rollout == c.Key.Name })
		}
	})
	on(run, kube.NodeKind, w.nodeChanged)
	onFinish(run, func(j job, n int64, _ *corev1.Node) {
		run.Tested()
		h := w.of(j)
		h.has, h.changed, h.unknown = w.archive.revision(j.rollout, n), delta{}, false
	})
	onDue(run, func(j job) {
		h := w.of(j)
		h.changed.installer, h.done = true, nil
	})
	onEvent(run, w.effect)
	onMove(run, func(m move) {
		if m.verb == permitsRestart {
			m.blame(run, "permit for an outdated interrupt", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
				return outdated(world, r, node, m)
			})
		}
		if m.verb != cordons {
			return
		}
		// The same write may record that an installer has touched the node.
		node := getNode(run, m.node)
		m.blame(run, "cordon without a change", func(world view, r *v1alpha1.NodeRollout, _ *corev1.Node) string {
			if n := needOf(world, r, node); n.known && !n.interrupt {
				return "the change needs no interrupt"
			}
			return ""
		})
	})
}

// outdated says why an interrupt that was ordered is no longer the one that its node needs, or is empty.
func outdated(world view, r *v1alpha1.NodeRollout, node *corev1.Node, m move) string {
	order := agentOrder(world, m.pod)
	record := recordOn(world, node, r.Name)
	switch n := needOf(world, r, node); {
	case !n.known || latest(world, r).Spec.Revision != m.revision:
		return ""
	case record.Staged == nil:
		return "its record showed no installation to put into effect"
	default:
		return when(n.reboot != order.Reboot, "the spec had come to ask for another kind of interrupt")
	}
}

type interrupts struct {
	run     *observer
	archive *archive
	jobs    map[job]*history
}

type history struct {
	// has is the last revision that the node finished, and changed what installers may have done to it since.
	has     *v1alpha1.NodeRolloutRevisionSpec
	changed delta
	// unknown is set while the node's record is someone else's word.
	unknown bool
	// forgotten is when the record was last lost. What had been ordered by then may be ordered again.
	forgotten time.Time
	done      []act
}

// act is an interrupt that was carried out.
type act struct {
	revision int64
	effect   kube.EffectType
	name     string
	// installer names the pod, if an installer did it.
	installer string
	// awaited is when a reboot was accepted, until the node shows a new boot. One that never comes may be ordered again.
	awaited time.Time
}

func (w *interrupts) of(j job) *history {
	if w.jobs[j] == nil {
		w.jobs[j] = &history{}
	}
	return w.jobs[j]
}

// nodeChanged counts an installer from its order on: after a crash nobody can tell whether its pod ran.
func (w *interrupts) nodeChanged(_ *kube.Change, before, after *corev1.Node) {
	if holder(before) != "" && after != nil && before.Status.NodeInfo.BootID != after.Status.NodeInfo.BootID {
		h := w.of(job{holder(before), after.Name})
		// Once core has given a reboot up, this one may be someone else's.
		if n := len(h.done); n > 0 && (workOn(w.run, before).Retries == 0 || workOn(w.run, before).Order != nil && w.run.Now().Sub(h.done[n-1].awaited) < slowShutdown) {
			h.done[n-1].awaited = time.Time{}
		}
	}
	if annotation(after, nodestate.AnnotationWork) == annotation(before, nodestate.AnnotationWork) {
		return
	}
	if work := workOn(w.run, after); work.Order != nil && work.Order.Stage == v1alpha1.PodStageInstall {
		h := w.of(job{work.Rollout, after.Name})
		h.changed.add(h.has, w.archive.revision(work.Rollout, work.Revision))
	}
}

func (w *interrupts) effect(e *kube.Effect) {
	pod, _ := e.Pod.(*corev1.Pod)
	if stageOf(pod) == "" {
		return
	}
	if e.Type == machine.EffectInstalling {
		// A pod that was deleted is made again under its name, and its first run is then abandoned too.
		h := w.of(jobOf(pod))
		h.done = slices.DeleteFunc(h.done, func(a act) bool { return a.installer == pod.Name })
	}
	what, wanted := describe(e)
	if wanted == nil {
		return
	}
	j := jobOf(pod)
	h, this := w.of(j), act{revision: revisionOf(pod), effect: e.Type, name: e.Name}
	if stageOf(pod) == v1alpha1.PodStageInstall {
		this.installer = pod.Name
	}
	if e.Type == kube.EffectReboot {
		this.awaited = e.At
	}
	order := agentOrder(w.run, pod)
	repeated := slices.ContainsFunc(h.done, func(a act) bool {
		// An installer that is run again may restart again, and what an abandoned one did proves nothing.
		counts := a.installer == "" || a.installer == order.Installation
		return counts && a.awaited.IsZero() && a.revision == this.revision && a.effect == this.effect && a.name == this.name
	})
	if pod.CreationTimestamp.After(h.forgotten) {
		h.done = append(h.done, this)
	}
	h.changed.add(h.has, w.archive.revision(j.rollout, this.revision))
	called := slices.ContainsFunc(w.archive.specs[j.rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return callsFor(s, &h.changed, wanted) })
	objects := append(j.keys(), kube.KeyOf(pod))
	switch {
	case repeated:
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller %s node %s a second time for revision %d of rollout %s.", what, j.node, this.revision, j.rollout),
			Cause:   "interrupted twice", Objects: objects,
		})
	case !called && !h.unknown:
		w.run.Fail(plugin.Finding{
			Message: fmt.Sprintf("The controller %s node %s for revision %d of rollout %s, though what had changed there (%s) does not call for that.",
				what, j.node, this.revision, j.rollout, &h.changed),
			Cause: "interrupt without a change", Objects: objects,
		})
	}
}

// describe words an effect, and picks the interrupts that ask for it.
func describe(e *kube.Effect) (string, func(v1alpha1.Interrupt) bool) {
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
