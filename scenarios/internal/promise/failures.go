package promise

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/sim/kube"
)

// trialTime is how long the first node has to have been finished before the rollout picks up speed.
const trialTime = 2 * time.Minute

// watchFailures is StopsOnFailures: no node starts while maxFailures have failed, or
// before the first have had time to. A skipIf that gave no answer leads to no installer,
// and a node whose DaemonSet the change has broken is not finished.
func watchFailures(run *observer) {
	counts, failures := takeCensus(run), trackCasualties(run)
	gate{
		cause: "started past maxFailures",
		objects: func(s start) string {
			failed, _ := failures.count(s.world, s.rollout, s.reconcile)
			if failed == 0 {
				return ""
			}
			if limit := tolerated(s.rollout, len(selected(s.world, s.rollout))); failed >= limit && !s.resumes() {
				return fmt.Sprintf("%d had failed and maxFailures is %d", failed, limit)
			}
			return ""
		},
	}.watch(run)
	watchPace(run, counts)
	watchProbes(run)
	watchDaemons(run)
}

// watchPace sees that a change which drains reaches few nodes until one has survived it for a while.
func watchPace(run *observer, counts map[string]*census) {
	proven := map[types.UID]bool{}
	// A node counts from when it finished, though it may have been removed since.
	onFinish(run, func(j job, n int64, node *corev1.Node) {
		if rev := getRevision(run, j.rollout, n); rev != nil && !proven[rev.UID] {
			if record := recordOn(run, node, j.rollout); !record.Skipped {
				run.After(trialTime-watchDelay, func() { proven[rev.UID] = true })
			}
		}
	})
	gate{
		cause: "spread before any node had survived", paces: true,
		objects: func(s start) string {
			rev, count := latest(s.world, s.rollout), counts[s.rollout.Name]
			if rev == nil || count == nil || proven[rev.UID] || count.having[rev.Spec.Revision]+len(s.slots) <= 2*budgetOf(s.rollout, count.nodes) {
				return ""
			}
			if s.resumes() || !needOf(s.world, s.rollout, s.node).drain {
				return ""
			}
			started := len(s.peers())
			for _, node := range having(s.world, rev) {
				record := recordOn(run, node, s.rollout.Name)
				if record.Skipped || !selects(count.selector, node) {
					continue
				}
				if started++; run.Now().Sub(record.Finished) >= trialTime-watchDelay {
					proven[rev.UID] = true
					return ""
				}
			}
			if started < 2*budgetOf(s.rollout, count.nodes) || started < 2*budgetOf(s.rollout, len(selected(s.world, s.rollout))) {
				return ""
			}
			return fmt.Sprintf("%d nodes had started, and none had been finished for %s", started, trialTime)
		},
	}.watch(run)
}

// watchProbes sees that a node which is started afresh is installed only after skipIf has said that it needs it.
func watchProbes(run *observer) {
	unanswered, answered := map[job]int64{}, map[job]int64{}
	onClaim(run, func(c claim) {
		delete(unanswered, c.job)
		r := getRollout(run, c.rollout)
		if r == nil || r.Spec.SkipIf == nil {
			return
		}
		record := recordOn(run, getNode(run, c.node), c.rollout)
		if rev := latest(run, r); rev != nil && !record.unreadable && !record.Unfinished && record.NeededRevision != rev.Spec.Revision {
			unanswered[c.job] = rev.Spec.Revision
		}
	})
	onForget(run, func(j job, _ bool) { delete(unanswered, j) })
	onDue(run, func(j job) { delete(answered, j) })
	on(run, kube.PodKind, func(_ *kube.Change, _, after *corev1.Pod) {
		if stageOf(after) == v1alpha1.PodStageSkipIf {
			if code, ended := exitCode(after); ended && code <= 125 {
				answered[jobOf(after)] = revisionOf(after)
			}
		}
	})
	specs := newArchive(run).specs
	onMove(run, func(m move) {
		if unanswered[m.job] == m.revision && answered[m.job] != m.revision &&
			!slices.ContainsFunc(specs[m.rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return s.SkipIf == nil }) {
			run.Fail(m.finding("went on without an answer from skipIf", "skipIf had not run to an answer there"))
		}
	})
}

// watchDaemons sees that a node is not finished while a DaemonSet's pod that was ready before the installer has not been since the interrupt.
func watchDaemons(run *observer) {
	type daemons struct {
		revision int64
		owners   []types.UID
	}
	wereReady := map[job]*daemons{}
	onMove(run, func(m move) {
		if m.verb != permitsInstall && m.verb != ordersInstall || !m.disrupts {
			return
		}
		d := &daemons{revision: m.revision}
		for _, pod := range run.PodsOn(m.node) {
			if daemon(pod) && kube.PodServing(pod) && run.Now().Sub(readinessChanged(pod)) > watchDelay {
				d.owners = append(d.owners, ownerOf(pod).UID)
			}
		}
		wereReady[m.job] = d
	})
	onForget(run, func(j job, _ bool) { delete(wereReady, j) })
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !releases(c, before, after) {
			return
		}
		j := job{holder(before), after.Name}
		d := wereReady[j]
		// A node that is given back unfinished still owes them.
		if d == nil || finishedRevision(after, j.rollout) != d.revision {
			return
		}
		delete(wereReady, j)
		interrupted := cmp.Or(workOn(run, before).Interrupted, run.Now())
		move{job: j, verb: "finished"}.blame(run, "finished with a DaemonSet broken", func(world view, _ *v1alpha1.NodeRollout, _ *corev1.Node) string {
			for _, pod := range world.PodsOn(j.node) {
				if daemon(pod) && pod.DeletionTimestamp == nil && !kube.PodServing(pod) && !readinessChanged(pod).After(interrupted) &&
					slices.Contains(d.owners, ownerOf(pod).UID) {
					return fmt.Sprintf("%s was ready before the change, and has not been since", kube.KeyOf(pod))
				}
			}
			return ""
		})
	})
}
