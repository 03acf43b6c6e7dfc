package admin

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/nodestate"
)

// edit resets a node in memory, and says what it changed.
func (r Reset) edit(node *corev1.Node, hasPods bool, live map[string]bool) (actions []string) {
	if nodestate.HeldByNewerRelease(node) && !r.Force {
		if r.covers(nodestate.Holder(node)) {
			actions = []string{"leave it, since a later release holds it (--force releases it)"}
		}
		return actions
	}
	// A hold that names no rollout could be any rollout's.
	if holder := nodestate.Holder(node); nodestate.Held(node) && (holder == "" || r.covers(holder)) {
		actions = r.release(node, hasPods)
	}
	for _, rollout := range nodestate.Rollouts(node) {
		if !r.covers(rollout) {
			continue
		}
		_, recorded := node.Annotations[nodestate.AnnotationRecordPrefix+rollout]
		_, labelled := node.Labels[nodestate.LabelRevisionPrefix+rollout]
		_, err := nodestate.ReadRecord(node, rollout)
		switch {
		case nodestate.Holder(node) == rollout:
			// The operator needs the record to finish what it has ordered.
			if r.Forget {
				actions = append(actions, "keep the record of "+printable(rollout)+" for now (reset again once the node is released)")
			}
			continue
		case !recorded && !labelled:
			actions = append(actions, clearPostponement(node, rollout)...)
			continue
		case !recorded:
			actions = append(actions, "remove the stray label of "+rollout)
		case !live[rollout]:
			actions = append(actions, "remove the record of "+rollout+", which is gone")
		case errors.Is(err, nodestate.ErrNewer) && !r.Force:
			actions = append(actions, "keep the record of "+rollout+", which a later release wrote (--force removes it)")
			continue
		case err != nil:
			actions = append(actions, "remove the malformed record of "+rollout+", which will install and interrupt again")
		case r.Forget:
			actions = append(actions, "remove the record of "+rollout+", which will install and interrupt again")
		default:
			actions = append(actions, clearPostponement(node, rollout)...)
			continue
		}
		nodestate.Forget(node, rollout)
	}
	return actions
}

// clearPostponement lets a postponed node be tried again at once, and removes the taint that steers pods away from it.
func clearPostponement(node *corev1.Node, rollout string) (actions []string) {
	if record, ok := nodestate.WithoutPostponement(node, rollout); ok {
		node.Annotations[nodestate.AnnotationRecordPrefix+rollout] = record
		actions = append(actions, "let "+rollout+" try it again at once")
	}
	if key := nodestate.PendingTaint(rollout).Key; nodestate.Tainted(node, key) {
		node.Spec.Taints = nodestate.TaintsWithout(node, key)
		actions = append(actions, "remove the taint "+key)
	}
	return actions
}

func (r Reset) release(node *corev1.Node, hasPods bool) []string {
	cordoned := node.Spec.Unschedulable
	if r.Force {
		nodestate.ForceRelease(node)
	} else if !nodestate.Release(node, hasPods) {
		return []string{"ask the operator to release it once the work that it has ordered there is over"}
	}
	switch {
	case node.Spec.Unschedulable:
		return []string{"release it", "keep the cordon, which is not the operator's"}
	case cordoned:
		return []string{"release it", "uncordon it"}
	default:
		return []string{"release it"}
	}
}
