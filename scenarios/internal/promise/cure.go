package promise

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

// cureTime is how long a member that was down before the work on its node is waited for.
const cureTime = 5 * time.Minute

// watchCures is a part of NoNeedlessWait: a member that was broken before its node was touched does not hold the slot for ever.
func watchCures(run *observer) {
	// broken maps each such member to its node's job, until it serves.
	broken := map[kube.Key]job{}
	onClaim(run, func(c claim) {
		record := recordOn(run, getNode(run, c.node), c.rollout)
		for _, pod := range run.PodsOn(c.node) {
			if delete(broken, kube.KeyOf(pod)); !record.unreadable && !record.Unfinished && !kube.PodServing(pod) && member(run, pod) {
				broken[kube.KeyOf(pod)] = c.job
			}
		}
	})
	on(run, kube.PodKind, func(c *kube.Change, _, after *corev1.Pod) {
		if after != nil && kube.PodServing(after) {
			delete(broken, c.Key)
		}
	})
	// A step may cost core its note of what was broken, or change what the node needs.
	onEvent(run, func(*kube.Step) { clear(broken) })
	run.sight().atRest(cureTime+longRest, func() {
		for _, key := range slices.SortedFunc(maps.Keys(broken), kube.Key.Compare) {
			j := broken[key]
			node := getNode(run, j.node)
			if holder(node) != j.rollout || heldByLater(node) {
				continue
			}
			if why := workOn(run, node).Waiting; why.Reason == v1alpha1.ReasonMembersNotReady && strings.HasPrefix(why.Message, "member "+key.Name+" ") && workOn(run, node).Stage == nodestate.StageSettling {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("After %s with nothing changing, rollout %s still held node %s for %s, which was down before the node was touched.", cureTime+longRest, j.rollout, j.node, key),
					Cause:   "did not give up on a member that was broken beforehand", Objects: append(j.keys(), key),
				})
			}
		}
	})
}

// watchDaemonFailures is a part of StatusTrue: no node fails for a DaemonSet that was broken there before the rollout was made.
func watchDaemonFailures(run *observer) {
	type place struct{ node, daemonSet string }
	// broke holds when each last stopped serving, unless it serves.
	broke := map[place]time.Time{}
	on(run, kube.PodKind, func(_ *kube.Change, before, after *corev1.Pod) {
		if after == nil || !daemon(after) {
			return
		}
		switch at := (place{after.Spec.NodeName, after.Namespace + "/" + ownerOf(after).Name}); {
		case kube.PodServing(after):
			delete(broke, at)
		case before != nil && kube.PodServing(before):
			broke[at] = run.Now()
		}
	})
	onRewrite(run, func(e *rewrite) {
		r := getRollout(run, e.rollout)
		if r == nil || e.is.Failure.Reason != v1alpha1.ReasonDaemonSetNotReady || e.is.Failure == e.was.Failure {
			return
		}
		for word := range strings.FieldsSeq(e.is.Failure.Message) {
			since, known := broke[place{e.node, word}]
			e.fail("recorded the failure DaemonSetNotReady of", "failure without a cause",
				when(known && since.Before(r.CreationTimestamp.Time), "DaemonSet "+word+" had been broken there before the rollout was made"))
		}
	})
}
