package decision

import (
	"fmt"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// Claim is a rollout's request for a node's slot. A rollout works only on nodes whose slots it holds.
type Claim struct {
	Rollout string
	Node    string
	// Budgets has one entry for each rollout that selects the node, by name.
	Budgets []Budget
}

// Budget is how much of a rollout's maxUnavailable is in use.
type Budget struct {
	Rollout string
	Limit   int
	// Held counts the slots on the nodes that it selects, whichever rollout holds them.
	Held int
	// HeldByClaimant counts those of them that the claiming rollout holds.
	HeldByClaimant int
	// OutOfService names, in order, the selected nodes that are down or cordoned and have no slot.
	OutOfService []string
	// NewerStateNode names the first held node whose state a later release wrote. Waiting will not free its slot.
	NewerStateNode string
}

// exhaustedMessage says that the budget is used up, and how to get past that.
func (b Budget) exhaustedMessage() string {
	if b.NewerStateNode != "" {
		return fmt.Sprintf("rollout %s allows %d unavailable, and counts %s: %s", b.Rollout, b.Limit, b.NewerStateNode, NewerState(b.NewerStateNode).Message)
	}
	if len(b.OutOfService) == 0 {
		return fmt.Sprintf("rollout %s allows %d unavailable, and that many of its nodes are being worked on", b.Rollout, b.Limit)
	}
	return fmt.Sprintf("rollout %s allows %d unavailable, and counts %d that are down or cordoned, such as %s; "+
		"bring them back, label them %s=true, or raise its maxUnavailable", b.Rollout, b.Limit, len(b.OutOfService), b.OutOfService[0], v1alpha1.LabelExclude)
}

// ClaimFunc says why a claim must wait, or is empty if it may be made.
type ClaimFunc func(Claim) string

// WithinBudgets allows a claim that leaves every rollout within its maxUnavailable.
func WithinBudgets(c Claim) string {
	for _, b := range c.Budgets {
		if b.Held+len(b.OutOfService) >= b.Limit {
			return b.exhaustedMessage()
		}
	}
	return ""
}
