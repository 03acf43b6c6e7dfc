package promise

import (
	"slices"
	"time"
	_ "time/tzdata" // The verdict must not depend on the machine's zone files.

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// watchWindows is WithinWindows: a node is started, and taken towards an interrupt, only while a window is open or it is new and empty.
func watchWindows(run *observer) {
	seen := run.sight()
	// Core may go by a node that had finished, and has since been deleted.
	begun := map[string]bool{}
	onFinish(run, func(j job, n int64, _ *corev1.Node) { begun[v1alpha1.RevisionName(j.rollout, n)] = true })
	closed := func(world view, r *v1alpha1.NodeRollout, node *corev1.Node, reconcile int64) string {
		if rev := latest(world, r); len(r.Spec.Windows) == 0 || rev != nil && newcomer(world, r, node, begun[rev.Name] || succeeded(rev)) {
			return ""
		}
		// The window may have closed since the reconcile looked at the clock.
		for at := seen.start(reconcile).Truncate(time.Minute); !at.After(run.Now()); at = at.Add(time.Minute) {
			if windowOpen(run, r.Spec.Windows, at) {
				return ""
			}
		}
		return "none of its windows was open at " + run.Now().UTC().Format("Mon 15:04 MST")
	}
	gate{
		cause:   "started outside the windows",
		applies: func(s *v1alpha1.NodeRolloutSpec) bool { return len(s.Windows) > 0 },
		objects: func(s start) string { return closed(s.world, s.rollout, s.node, s.reconcile) },
	}.watch(run)
	judge := func(m move) {
		m.blame(run, "went on outside the windows", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			// A node that was started as new stays so while it is empty, though its taint be taken off.
			if workOn(run, getNode(run, m.node)).NewNode && unused(world, r, node) {
				return ""
			}
			return closed(world, r, node, m.reconcile)
		})
	}
	onMove(run, func(m move) {
		if m.disrupts {
			judge(m)
		}
	})
	// An installer that may restart a member runs only while its permit is renewed.
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if own(c) && before != nil && stageOf(after) == v1alpha1.PodStageInstall && permitted(before) &&
			before.Annotations[agent.AnnotationPermit] != after.Annotations[agent.AnnotationPermit] {
			judge(move{job: jobOf(after), verb: permitsInstall, reconcile: c.Reconcile, pod: after})
		}
	})
}

// windowOpen reports whether the clock on some window's wall reads a time within it.
func windowOpen(world view, windows []v1alpha1.Window, at time.Time) bool {
	return len(windows) == 0 || slices.ContainsFunc(windows, func(w v1alpha1.Window) bool {
		zone := timeZone(world, w.TimeZone)
		if zone == nil {
			return false
		}
		local := at.In(zone)
		clock := local.Format("15:04") // Such texts sort as the times do.
		opensOn := func(daysAgo int) bool {
			day := time.Weekday((int(local.Weekday()) + 7 - daysAgo) % 7).String()[:3]
			return len(w.Days) == 0 || slices.ContainsFunc(w.Days, func(d v1alpha1.Day) bool { return string(d)[:3] == day })
		}
		if w.Start < w.End {
			return opensOn(0) && w.Start <= clock && clock < w.End
		}
		return opensOn(0) && w.Start <= clock || opensOn(1) && clock < w.End
	})
}
