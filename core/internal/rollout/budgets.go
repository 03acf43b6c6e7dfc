package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/internal/spec"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// smallFleet is the size up to which a claim is counted against a live list of the
// nodes. In a larger fleet that would make the cost of a node grow with their number,
// so the labels of other nodes come from the watch; the slots themselves are always exact.
const smallFleet = 64

// heldNode is a node that is held. Node is nil if it is gone, or not known yet.
type heldNode struct {
	rollout string
	node    *fleet.Node
}

func (h heldNode) spare() bool { return h.node != nil && h.node.Work != nil && h.node.Work.Spare }

// heldNodes lists what a rollout holds, or with no name what all do, in no order.
// Work counts even without its slot, so a damaged record frees nothing.
func (c *Controller) heldNodes(rollout string) []heldNode {
	var all []heldNode
	for uid, slot := range c.ledger.All() {
		if rollout == "" || slot.Rollout == rollout {
			h := heldNode{rollout: slot.Rollout, node: c.index.Get(slot.Node)}
			if h.node != nil && h.node.Meta.UID != uid {
				h.node = nil
			}
			all = append(all, h)
		}
	}
	for _, n := range c.index.Held() {
		if _, ok := c.ledger.Get(n.Meta.UID); !ok && (n.Work != nil || n.HeldByNewerRelease) && (rollout == "" || n.Holder() == rollout) {
			all = append(all, heldNode{rollout: n.Holder(), node: n})
		}
	}
	return all
}

// budget is a rollout's maxUnavailable, and the nodes that it applies to.
type budget struct {
	decision.Budget
	selector labels.Selector
}

func (m *rolloutState) budget(r *v1alpha1.NodeRollout) budget {
	return budget{decision.Budget{Rollout: r.Name, Limit: spec.Budget(r.Spec.MaxUnavailable, m.view.Nodes())}, m.spec.Nodes}
}

// refreshSmallFleet reads the nodes of a small fleet live.
func (c *Controller) refreshSmallFleet(ctx context.Context) error {
	if c.index.Len() > smallFleet {
		return nil
	}
	return c.listAllNodes(ctx)
}

// readBudgets reads every rollout live, since a rollout that is not in the cache yet limits a claim too.
func (p *pass) readBudgets(ctx context.Context) ([]budget, error) {
	var list v1alpha1.NodeRolloutList
	if err := p.Live.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing rollouts: %w", err)
	}
	budgets := []budget{p.state.budget(p.rollout)}
	for i := range list.Items {
		r := &list.Items[i]
		if r.Name == p.rollout.Name {
			continue
		}
		b := budget{Budget: decision.Budget{Rollout: r.Name}}
		if m := p.rollouts[r.Name]; m.matches(r) && m.view != nil {
			if m.view.Done() || m.published.archived {
				// A rollout with nothing left to do does not limit other rollouts.
				continue
			}
			b = m.budget(r)
		} else {
			// An invalid selector selects nothing, and is that rollout's own to report.
			b.selector, _ = spec.Selector(&r.Spec.NodeSelector)
			b.Limit = spec.Budget(r.Spec.MaxUnavailable, p.index.Count(b.selector))
		}
		budgets = append(budgets, b)
	}
	slices.SortFunc(budgets, func(a, b budget) int { return cmp.Compare(a.Rollout, b.Rollout) })
	return budgets, nil
}

// countUse fills in how much of a budget is in use. A slot whose node is gone still counts for
// its holder, since it is freed only once a failure that it stands for has been recorded.
func (c *Controller) countUse(b *budget, claimant string, held []heldNode) {
	b.Held, b.HeldByClaimant, b.NewerStateNode = 0, 0, ""
	b.OutOfService = slices.DeleteFunc(c.index.OutOfService(b.selector), func(name string) bool {
		_, slotted := c.ledger.Get(c.index.Get(name).Meta.UID)
		return slotted
	})
	for _, h := range held {
		if h.spare() {
			continue
		}
		if (h.node == nil && h.rollout == b.Rollout) || (h.node != nil && b.selector.Matches(labels.Set(h.node.Meta.Labels))) {
			if b.Held++; h.rollout == claimant {
				b.HeldByClaimant++
			}
			if h.node != nil && h.node.HeldByNewerRelease && (b.NewerStateNode == "" || h.node.Meta.Name < b.NewerStateNode) {
				b.NewerStateNode = h.node.Meta.Name
			}
		}
	}
}

// overLimit says why maxUnavailable or maxFailures now forbids taking the node down. Other nodes may have gone down since it started.
func (v *visit) overLimit(ctx context.Context) (nodestate.Cause, error) {
	if err := v.refreshSmallFleet(ctx); err != nil {
		return nodestate.Cause{}, err
	}
	// Equal times are told apart by name.
	behind := func(h heldNode) bool {
		if h.node == nil {
			return false
		}
		other := h.node.Work
		first := other != nil && other.Started.Equal(v.work.Started) && h.node.Meta.Name < v.name
		return h.node.Meta.Name == v.name || (!first && !decision.HasPriority(other, v.work))
	}
	b := v.state.budget(v.rollout)
	if !v.work.Spare {
		v.countUse(&b, v.rollout.Name, slices.DeleteFunc(v.heldNodes(""), behind))
	}
	lost := 0
	for _, f := range v.failures(v.state.view, v.revision.Status.FailedNodes) {
		if !v.exists(f) || v.index.Get(f.Node).Holder() != v.rollout.Name {
			lost++
		}
	}
	return decision.OverLimit(&v.rollout.Spec, b.Budget, lost), nil
}
