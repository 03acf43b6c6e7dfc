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
func watchCures(run plugin.Run) {
	// broken maps each such member to its node's job, until it serves.
	broken := map[kube.Key]job{}
	onClaim(run, func(c claim) {
		record, err := nodestate.ReadRecord(getNode(run, c.node), c.rollout)
		for _, pod := range run.PodsOn(c.node) {
			if delete(broken, kube.KeyOf(pod)); err == nil && !record.Unfinished && !serving(pod) && member(run, pod) {
				broken[kube.KeyOf(pod)] = c.job
			}
		}
	})
	on(run, kube.PodKind, func(c *kube.Change, _, after *corev1.Pod) {
		if after != nil && serving(after) {
			delete(broken, c.Key)
		}
	})
	// A step may cost core its note of what was broken, or change what the node needs.
	onStep(run, func() { clear(broken) })
	newSight(run).atRest(cureTime+longRest, func() {
		for _, key := range slices.SortedFunc(maps.Keys(broken), kube.Key.Compare) {
			j := broken[key]
			node := getNode(run, j.node)
			if holder(node) != j.rollout || heldByLater(node) {
				continue
			}
			if why := workOn(node).Waiting; why.Reason == v1alpha1.ReasonMembersNotReady && strings.HasPrefix(why.Message, "member "+key.Name+" ") && workOn(node).Stage == nodestate.StageSettling {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("After %s with nothing changing, rollout %s still held node %s for %s, which was down before the node was touched.", cureTime+longRest, j.rollout, j.node, key),
					Cause:   "did not give up on a member that was broken beforehand", Objects: append(j.keys(), key),
				})
			}
		}
	})
}
