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

// watchWindows checks WithinWindows: a node is started, and moved towards
// an interrupt, only while a window is open or the node is new and empty.
func watchWindows(run *observer) {
	seen := run.visibility()
	// begun holds the revisions that some node has finished. Core
	// may rely on such a node even if it has been deleted since.
	begun := map[string]bool{}
	onFinish(run, func(rn rolloutNode, n int64, _ *corev1.Node) { begun[v1alpha1.RevisionName(rn.rollout, n)] = true })
	closed := func(world view, r *v1alpha1.NodeRollout, node *corev1.Node, reconcile int64) string {
		if rev := latestRevision(world, r); len(r.Spec.Windows) == 0 || rev != nil && isNewNode(world, r, node, begun[rev.Name] || succeeded(rev)) {
			return ""
		}
		// The window may have closed since the reconcile looked at the clock.
		for at := seen.reconcileStart(reconcile).Truncate(time.Minute); !at.After(run.Now()); at = at.Add(time.Minute) {
			if windowOpen(run, r.Spec.Windows, at) {
				return ""
			}
		}
		return "none of its windows was open at " + run.Now().UTC().Format("Mon 15:04 MST")
	}
	startRule{
		cause:     "started outside the windows",
		applies:   func(s *v1alpha1.NodeRolloutSpec) bool { return len(s.Windows) > 0 },
		objection: func(s nodeStart) string { return closed(s.world, s.rollout, s.node, s.reconcile) },
	}.watch(run)
	judge := func(act action) {
		act.blame(run, "went on outside the windows", func(world view, r *v1alpha1.NodeRollout, node *corev1.Node) string {
			// A node that was new when it started stays new while it is empty, even if its start-up taint is removed.
			if workOn(run, getNode(run, act.node)).NewNode && neverUsed(world, r, node) {
				return ""
			}
			return closed(world, r, node, act.reconcile)
		})
	}
	onAction(run, func(act action) {
		if act.disrupts {
			judge(act)
		}
	})
	// An installer that may restart a member runs only while its permit is renewed.
	on(run, kube.PodKind, func(c *kube.Change, before, after *corev1.Pod) {
		if byController(c) && before != nil && stageOf(after) == v1alpha1.PodStageInstall && hasPermit(before) &&
			before.Annotations[agent.AnnotationPermit] != after.Annotations[agent.AnnotationPermit] {
			judge(action{rolloutNode: rolloutNodeOf(after), verb: permitsInstall, reconcile: c.Reconcile, pod: after})
		}
	})
}

// windowOpen reports whether a time is within some window, by that window's time zone. With no windows, every time is.
func windowOpen(world view, windows []v1alpha1.Window, at time.Time) bool {
	return len(windows) == 0 || slices.ContainsFunc(windows, func(w v1alpha1.Window) bool {
		zone := timeZone(world, w.TimeZone)
		if zone == nil {
			return false
		}
		local := at.In(zone)
		clock := local.Format("15:04") // Strings in this format sort in time order.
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
