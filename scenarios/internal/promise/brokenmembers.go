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

// brokenMemberWait is how long core waits for a member that was already down before the work on its node began.
const brokenMemberWait = 5 * time.Minute

// watchBrokenMemberWaits checks a part of NoNeedlessWait: a member that was
// down before the work on its node began does not keep the slot taken for ever.
func watchBrokenMemberWaits(run *observer) {
	// broken maps each such member to its rollout and node, until the member is serving again.
	broken := map[kube.Key]rolloutNode{}
	onClaim(run, func(c claim) {
		record := recordOn(run, getNode(run, c.node), c.rollout)
		for _, pod := range run.PodsOn(c.node) {
			if delete(broken, kube.KeyOf(pod)); !record.unreadable && !record.Unfinished && !kube.PodServing(pod) && isMember(run, pod) {
				broken[kube.KeyOf(pod)] = c.rolloutNode
			}
		}
	})
	on(run, kube.PodKind, func(c *kube.Change, _, after *corev1.Pod) {
		if after != nil && kube.PodServing(after) {
			delete(broken, c.Key)
		}
	})
	// A step may erase core's note of which members were down, or change what the node needs.
	onEvent(run, func(*kube.Step) { clear(broken) })
	run.visibility().whenQuiet(brokenMemberWait+longQuiet, func() {
		for _, key := range slices.SortedFunc(maps.Keys(broken), kube.Key.Compare) {
			rn := broken[key]
			node := getNode(run, rn.node)
			if holder(node) != rn.rollout || heldByNewerRelease(node) {
				continue
			}
			if why := workOn(run, node).Waiting; why.Reason == v1alpha1.ReasonMembersNotReady && strings.HasPrefix(why.Message, "member "+key.Name+" ") && workOn(run, node).Stage == nodestate.StageSettling {
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("After %s with nothing changing, rollout %s still held node %s for %s, which was down before the work on the node began.", brokenMemberWait+longQuiet, rn.rollout, rn.node, key),
					Cause:   "did not give up on a member that was broken beforehand", Objects: append(rn.keys(), key),
				})
			}
		}
	})
}
