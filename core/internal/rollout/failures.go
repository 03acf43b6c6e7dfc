package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/nodestate"
)

func failedNode(name string, uid types.UID, cause nodestate.Cause) v1alpha1.FailedNode {
	return v1alpha1.FailedNode{Node: name, UID: uid, Reason: knownReason(cause.Reason), Message: clip(cause.Message)}
}

func (c *Controller) exists(f v1alpha1.FailedNode) bool {
	n := c.index.Get(f.Node)
	return n != nil && n.Meta.UID == f.UID
}

// failures lists, by name, the nodes that a view's revision may have broken. Existing nodes are
// judged by their present state, and deleted nodes are taken from recorded.
func (c *Controller) failures(view *fleet.View, recorded []v1alpha1.FailedNode) []v1alpha1.FailedNode {
	var all []v1alpha1.FailedNode
	for _, f := range recorded {
		if !c.exists(f) {
			all = append(all, f)
		}
	}
	for _, n := range c.index.Held() {
		if w := n.Work; w != nil && w.Rollout == view.Rollout && w.Revision == view.Target.Revision && decision.MayBeBroken(w.Failure) &&
			!n.ReadyWhenAnnounced && fleet.Selects(view.Selector, n.Meta.Labels) {
			all = append(all, failedNode(n.Meta.Name, n.Meta.UID, w.Failure))
		}
	}
	for name, n := range c.index.Down() {
		record := n.Record(view.Rollout, view.Target)
		if !fleet.Selects(view.Selector, n.Meta.Labels) || record.Skipped || !record.Has(view.Target.Revision, view.Target.Content) {
			continue
		}
		// A node that someone took out of service, or that another rollout is rebooting, went down by their doing.
		if i := slices.IndexFunc(recorded, func(f v1alpha1.FailedNode) bool { return f.UID == n.Meta.UID }); i >= 0 {
			all = append(all, recorded[i])
		} else if cause := decision.FailureAfterUpdate(record, n.DownSince); cause.Reason != "" && (n.TakenByOthers == "" || (n.TakedownAnnounced && !n.ReadyWhenAnnounced)) && !decision.Rebooting(n.Work, n.DownSince) {
			all = append(all, failedNode(name, n.Meta.UID, cause))
		}
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.FailedNode) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.UID, b.UID))
	})
	return all[:min(len(all), nodestate.MaxSlots)]
}

// failed counts the given failures, and the held nodes that failed in another way, such as a skipIf that could not run.
func (p *pass) failed(failures []v1alpha1.FailedNode) int {
	count := len(failures)
	for _, n := range p.index.Held() {
		listed := func(f v1alpha1.FailedNode) bool { return f.UID == n.Meta.UID }
		if w := n.Work; w != nil && w.Failure.Reason != "" && w.Rollout == p.rollout.Name && w.Revision == p.latest.Spec.Revision &&
			!slices.ContainsFunc(failures, listed) && fleet.Selects(p.state.spec.Nodes, n.Meta.Labels) {
			count++
		}
	}
	return count
}

// describeUnheldFailure describes a failed node that is no longer held, and how to get past it.
func (p *pass) describeUnheldFailure(f v1alpha1.FailedNode) (v1alpha1.WaitingNode, bool) {
	switch n := p.index.Get(f.Node); {
	case n == nil || n.Meta.UID != f.UID:
		f.Message += "; it has been deleted, and counts until the next revision: fix the change, or raise maxFailures"
	case n.Holder() == p.rollout.Name:
		return v1alpha1.WaitingNode{}, false
	default:
		f.Message += "; if the change is not to blame, label it " + v1alpha1.LabelExclude + "=true, or raise maxFailures"
	}
	return v1alpha1.WaitingNode{Node: f.Node, Reason: f.Reason, Message: f.Message}, true
}

// recordDeletedNodes records the failure of each deleted node of this name that still has a slot. The
// slot is the last trace of such a node, so it is freed only afterwards.
func (v *visit) recordDeletedNodes(ctx context.Context) error {
	var gone []types.UID
	for uid, slot := range v.ledger.All() {
		if slot.Node == v.name && (v.node == nil || v.node.UID != uid) {
			gone = append(gone, uid)
		}
	}
	slices.Sort(gone)
	for _, uid := range gone {
		slot, _ := v.ledger.Get(uid)
		if err := v.recordDeletion(ctx, uid, slot); err != nil {
			return fmt.Errorf("recording the deletion of node %s: %w", v.name, err)
		}
	}
	return nil
}

// recordDeletion adds a deleted node to its revision's failures, or removes it from them if it had recovered.
func (c *Controller) recordDeletion(ctx context.Context, uid types.UID, slot nodestate.Slot) error {
	// If the node's last state is unknown, it is safest to count it as failed.
	cause := nodestate.Cause{Reason: v1alpha1.ReasonNodeLost, Message: "the node was deleted while it was being updated"}
	last, recovered := c.deletedNodes[uid], false
	if last != nil {
		record, _ := nodestate.ReadRecord(last.Meta, slot.Rollout)
		cause = decision.DeletedNodeFailure(last.Work, record, last.Ready)
		recovered = cause.Reason == "" && last.Ready
		failed := cause.Reason != "" && !last.ReadyWhenAnnounced && !v1alpha1.Excluded(last.Meta.Labels)
		if !failed && !recovered {
			return nil
		}
	}
	rollout, revision := &v1alpha1.NodeRollout{}, &v1alpha1.NodeRolloutRevision{}
	if err := c.Live.Get(ctx, client.ObjectKey{Name: slot.Rollout}, rollout); err != nil {
		return client.IgnoreNotFound(err)
	}
	number := max(rollout.Status.Revision, 1)
	if last != nil && last.Work != nil {
		number = last.Work.Revision
	}
	if err := c.Live.Get(ctx, client.ObjectKey{Name: v1alpha1.RevisionName(slot.Rollout, number)}, revision); err != nil {
		return client.IgnoreNotFound(err)
	}
	after := revision.DeepCopy()
	switch i := slices.IndexFunc(after.Status.FailedNodes, func(f v1alpha1.FailedNode) bool { return f.UID == uid }); {
	case recovered && i >= 0:
		// It was deleted before a pass could remove it from the list.
		after.Status.FailedNodes = slices.Delete(after.Status.FailedNodes, i, i+1)
	case !recovered && i < 0:
		after.Status.FailedNodes = append(after.Status.FailedNodes, failedNode(slot.Node, uid, cause))
	default:
		return nil
	}
	return c.WriteStatus(ctx, revision, after)
}
