package promise

import (
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// cleanUpCheckEvery is the time between checks of an archived revision. A pod
	// or a held node that two checks in a row find without a reason is a violation.
	cleanUpCheckEvery = 70 * time.Second
	// restartedMemberWait is how long a node may be kept for members that were just restarted.
	restartedMemberWait = 5 * time.Minute
)

// watchArchival checks a part of RolloutCompletes: the pods of an archived revision
// are deleted and its nodes are released, whatever was blocking the revision.
func watchArchival(run *observer) {
	type cleanUp struct {
		rev *v1alpha1.NodeRolloutRevision
		met func()
	}
	var open []*cleanUp
	var await func(c *cleanUp, warned bool)
	await = func(c *cleanUp, warned bool) {
		c.met = run.Await(plugin.Goal{
			Name: "revision " + c.rev.Name + " is cleaned up", Within: cleanUpCheckEvery,
			Despite: func(f *kube.Fault) bool { return !f.HindersController },
			Overdue: func() {
				left, _ := revisionLeftovers(run, c.rev)
				if left == nil || !warned {
					await(c, left != nil)
					return
				}
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("Revision %s has been archived for over %s, and still has %s.", c.rev.Name, 2*cleanUpCheckEvery, kube.KeyOf(left)),
					Cause:   "archived revision not cleaned up", Objects: []kube.Key{kube.KeyOf(c.rev), kube.KeyOf(left)},
				})
			},
		})
	}
	review := func(*kube.Change) {
		open = slices.DeleteFunc(open, func(c *cleanUp) bool {
			_, some := revisionLeftovers(run, c.rev)
			if !some {
				run.Tested()
				c.met()
			}
			return !some
		})
	}
	on(run, revisionKind, func(_ *kube.Change, before, after *v1alpha1.NodeRolloutRevision) {
		if !archived(after) || archived(before) {
			return
		}
		if _, some := revisionLeftovers(run, after); some {
			open = append(open, &cleanUp{rev: after})
			await(open[len(open)-1], false)
		}
	})
	run.OnChange(kube.NodeKind, review)
	run.OnChange(kube.PodKind, func(c *kube.Change) {
		if c.Key.Namespace == v1alpha1.DefaultNamespace {
			review(c)
		}
	})
}

// revisionLeftovers reports whether a revision still has pods or held nodes. It also
// returns a pod or node that the controller could have cleaned up by now, if there is one.
func revisionLeftovers(run *observer, rev *v1alpha1.NodeRolloutRevision) (overdue client.Object, some bool) {
	waiting := map[string]bool{}
	for _, pod := range ownPods(run, rev.Spec.Rollout) {
		if revisionOf(pod) != rev.Spec.Revision || heldByNewerRelease(getNode(run, pod.Spec.NodeName)) {
			continue
		}
		some = true
		switch {
		case pod.DeletionTimestamp != nil:
			waiting[pod.Spec.NodeName] = true
		case stageOf(pod) != v1alpha1.PodStageInterrupt && !kube.HasEnded(pod):
			return pod, true
		}
	}
	for _, node := range heldBy(run, rev.Spec.Rollout) {
		work := workOn(run, node)
		if work.Revision != rev.Spec.Revision || heldByNewerRelease(node) {
			continue
		}
		some = true
		ordered := work.Order != nil && work.Order.Stage == v1alpha1.PodStageInterrupt
		if !waiting[node.Name] && !ordered && !awaitsRestartedMembers(work, run.Now()) {
			return node, true
		}
	}
	return nil, some
}

// awaitsRestartedMembers reports whether a node is waiting for a member that
// an interrupt has just restarted, or that an installer may have restarted.
func awaitsRestartedMembers(work *nodestate.Work, now time.Time) bool {
	return now.Before(work.ReadinessStaleUntil) || slices.ContainsFunc(work.Members, func(m nodestate.Member) bool {
		return now.Sub(work.Interrupted) < restartedMemberWait || now.Before(m.UncertainUntil) && m.UncertainUntil.Sub(now) < restartedMemberWait
	})
}
