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
	// cleanUpLook is the time between two looks at an archived revision. What is
	// left at two looks in a row, with no excuse at either, is a violation.
	cleanUpLook = 70 * time.Second
	// freshReadiness is how long a node may be kept for members that were just restarted.
	freshReadiness = 5 * time.Minute
)

// watchArchival is the second half of RolloutCompletes: an archived revision loses
// its pods and its hold on nodes. Whatever had it stuck is no excuse.
func watchArchival(run *observer) {
	type cleanUp struct {
		rev *v1alpha1.NodeRolloutRevision
		met func()
	}
	var open []*cleanUp
	var await func(c *cleanUp, warned bool)
	await = func(c *cleanUp, warned bool) {
		c.met = run.Await(plugin.Goal{
			Name: "revision " + c.rev.Name + " is cleaned up", Within: cleanUpLook,
			Despite: func(f *kube.Fault) bool { return !f.HindersController },
			Overdue: func() {
				left, _ := leftovers(run, c.rev)
				if left == nil || !warned {
					await(c, left != nil)
					return
				}
				run.Fail(plugin.Finding{
					Message: fmt.Sprintf("Revision %s has been archived for over %s, and still has %s.", c.rev.Name, 2*cleanUpLook, kube.KeyOf(left)),
					Cause:   "archived revision not cleaned up", Objects: []kube.Key{kube.KeyOf(c.rev), kube.KeyOf(left)},
				})
			},
		})
	}
	review := func(*kube.Change) {
		open = slices.DeleteFunc(open, func(c *cleanUp) bool {
			_, some := leftovers(run, c.rev)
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
		if _, some := leftovers(run, after); some {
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

// leftovers reports whether a revision has pods or nodes, and returns one that could have been let go.
func leftovers(run *observer, rev *v1alpha1.NodeRolloutRevision) (overdue client.Object, some bool) {
	waiting := map[string]bool{}
	for _, pod := range ownPods(run, rev.Spec.Rollout) {
		if revisionOf(pod) != rev.Spec.Revision || heldByLater(getNode(run, pod.Spec.NodeName)) {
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
		if work.Revision != rev.Spec.Revision || heldByLater(node) {
			continue
		}
		some = true
		ordered := work.Order != nil && work.Order.Stage == v1alpha1.PodStageInterrupt
		if !waiting[node.Name] && !ordered && !settling(work, run.Now()) {
			return node, true
		}
	}
	return nil, some
}

// settling reports whether a member has just been restarted by an interrupt, or may have been by an installer.
func settling(work *nodestate.Work, now time.Time) bool {
	return now.Before(work.ReadinessStaleUntil) || slices.ContainsFunc(work.Members, func(m nodestate.Member) bool {
		return now.Sub(work.Interrupted) < freshReadiness || now.Before(m.UncertainUntil) && m.UncertainUntil.Sub(now) < freshReadiness
	})
}
