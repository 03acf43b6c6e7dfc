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

// survivalTime is how long the first node must have been finished before the rollout speeds up.
const survivalTime = 2 * time.Minute

// watchFailures checks StopsOnFailures: no node starts while maxFailures nodes have failed,
// and few start before the first nodes have had time to fail. No installer runs after a skipIf
// that gave no answer. A node is not finished if the change has broken a DaemonSet there.
func watchFailures(run *observer) {
	counts, failures := trackNodeCounts(run), trackFailedNodes(run)
	startRule{
		cause: "started past maxFailures",
		objection: func(s nodeStart) string {
			failed, _ := failures.countFailed(s.world, s.rollout, s.reconcile)
			if failed == 0 {
				return ""
			}
			if limit := maxFailuresOf(s.rollout, len(selectedNodes(s.world, s.rollout))); failed >= limit && !s.resumes() {
				return fmt.Sprintf("%d had failed and maxFailures is %d", failed, limit)
			}
			return ""
		},
	}.watch(run)
	watchSlowStart(run, counts)
	watchSkipIfAnswers(run)
	watchDaemons(run)
}

// watchSlowStart checks that a change which needs a drain reaches at most
// twice maxUnavailable nodes until one node has survived it for survivalTime.
func watchSlowStart(run *observer, counts map[string]*nodeCounts) {
	proven := map[types.UID]bool{}
	// A node counts from when it finished, though it may have been removed since.
	onFinish(run, func(rn rolloutNode, n int64, node *corev1.Node) {
		if rev := getRevision(run, rn.rollout, n); rev != nil && !proven[rev.UID] {
			if record := recordOn(run, node, rn.rollout); !record.Skipped {
				run.After(survivalTime-watchDelay, func() { proven[rev.UID] = true })
			}
		}
	})
	startRule{
		cause: "spread before any node had survived", exemptsSpares: true,
		objection: func(s nodeStart) string {
			rev, count := latestRevision(s.world, s.rollout), counts[s.rollout.Name]
			if rev == nil || count == nil || proven[rev.UID] || count.atRevision[rev.Spec.Revision]+len(s.slots) <= 2*maxUnavailableOf(s.rollout, count.nodes) {
				return ""
			}
			if s.resumes() || !needsOf(s.world, s.rollout, s.node).drain {
				return ""
			}
			started := len(s.peers())
			for _, node := range nodesAtRevision(s.world, rev) {
				record := recordOn(run, node, s.rollout.Name)
				if record.Skipped || !selects(count.selector, node) {
					continue
				}
				if started++; run.Now().Sub(record.Finished) >= survivalTime-watchDelay {
					proven[rev.UID] = true
					return ""
				}
			}
			if started < 2*maxUnavailableOf(s.rollout, count.nodes) || started < 2*maxUnavailableOf(s.rollout, len(selectedNodes(s.world, s.rollout))) {
				return ""
			}
			return fmt.Sprintf("%d nodes had started, and none had been finished for %s", started, survivalTime)
		},
	}.watch(run)
}

// watchSkipIfAnswers checks that a newly started node is installed
// only after skipIf has said that the node needs the change.
func watchSkipIfAnswers(run *observer) {
	unanswered, answered := map[rolloutNode]int64{}, map[rolloutNode]int64{}
	onClaim(run, func(c claim) {
		delete(unanswered, c.rolloutNode)
		r := getRollout(run, c.rollout)
		if r == nil || r.Spec.SkipIf == nil {
			return
		}
		record := recordOn(run, getNode(run, c.node), c.rollout)
		if rev := latestRevision(run, r); rev != nil && !record.unreadable && !record.Unfinished && record.NeededRevision != rev.Spec.Revision {
			unanswered[c.rolloutNode] = rev.Spec.Revision
		}
	})
	onStateLost(run, func(rn rolloutNode, _ bool) { delete(unanswered, rn) })
	onDueAgain(run, func(rn rolloutNode) { delete(answered, rn) })
	on(run, kube.PodKind, func(_ *kube.Change, _, after *corev1.Pod) {
		if stageOf(after) == v1alpha1.PodStageSkipIf {
			if code, ended := exitCode(after); ended && code <= 125 {
				answered[rolloutNodeOf(after)] = revisionOf(after)
			}
		}
	})
	specs := trackSpecHistory(run).specs
	onAction(run, func(act action) {
		if unanswered[act.rolloutNode] == act.revision && answered[act.rolloutNode] != act.revision &&
			!slices.ContainsFunc(specs[act.rollout], func(s *v1alpha1.NodeRolloutSpec) bool { return s.SkipIf == nil }) {
			run.Fail(act.finding("went on without an answer from skipIf", "skipIf had not run to an answer there"))
		}
	})
}

// watchDaemons checks that a node is not finished while a DaemonSet's pod
// that was ready before the installer has stayed unready since the interrupt.
func watchDaemons(run *observer) {
	type daemons struct {
		revision int64
		owners   []types.UID
	}
	wereReady := map[rolloutNode]*daemons{}
	onAction(run, func(act action) {
		if act.verb != permitsInstall && act.verb != ordersInstall || !act.disrupts {
			return
		}
		d := &daemons{revision: act.revision}
		for _, pod := range run.PodsOn(act.node) {
			if isDaemonPod(pod) && kube.PodServing(pod) && run.Now().Sub(readinessChanged(pod)) > watchDelay {
				d.owners = append(d.owners, ownerOf(pod).UID)
			}
		}
		wereReady[act.rolloutNode] = d
	})
	onStateLost(run, func(rn rolloutNode, _ bool) { delete(wereReady, rn) })
	on(run, kube.NodeKind, func(c *kube.Change, before, after *corev1.Node) {
		if !releases(c, before, after) {
			return
		}
		rn := rolloutNode{holder(before), after.Name}
		d := wereReady[rn]
		// If the node is released unfinished, the same DaemonSets must be ready when it does finish.
		if d == nil || finishedRevision(after, rn.rollout) != d.revision {
			return
		}
		delete(wereReady, rn)
		interrupted := cmp.Or(workOn(run, before).Interrupted, run.Now())
		action{rolloutNode: rn, verb: "finished"}.blame(run, "finished with a DaemonSet broken", func(world view, _ *v1alpha1.NodeRollout, _ *corev1.Node) string {
			for _, pod := range world.PodsOn(rn.node) {
				if isDaemonPod(pod) && pod.DeletionTimestamp == nil && !kube.PodServing(pod) && !readinessChanged(pod).After(interrupted) &&
					slices.Contains(d.owners, ownerOf(pod).UID) {
					return fmt.Sprintf("%s was ready before the change, and has not been since", kube.KeyOf(pod))
				}
			}
			return ""
		})
	})
}
