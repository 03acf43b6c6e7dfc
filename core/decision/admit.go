package decision

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Probation is how long the first node of a revision must have lived after it finished
// before the third wave starts. It covers the minute that Kubernetes takes to notice a death.
const Probation = 2 * time.Minute

// Admission is what is known when a rollout wants to start a node.
type Admission struct {
	Now     time.Time
	Rollout string
	Spec    *v1alpha1.NodeRolloutSpec
	// Open is true while one of its windows is. OpensIn is the time until one opens, if that is soon.
	Open    bool
	OpensIn time.Duration
	// Newcomers is true if some new node seems empty, and so needs no window. Spares is true if one of them is a spare.
	Newcomers, Spares bool
	// Joining counts the spares that the rollout holds. They are in neither Working nor any budget.
	Joining int
	// Dependency says which rollout has to go before any node of this one, if any. DependencyEnds is when, if only time is lacking.
	Dependency     nodestate.Cause
	DependencyEnds time.Duration
	// Closed is why the gate last turned a node away, and Reopens how much longer no other is put to it.
	Closed  nodestate.Cause
	Reopens time.Duration
	// Failed counts the nodes that have failed the revision.
	Failed int
	// Proven counts those that have finished it, skipped ones aside. FirstProven is when the first did.
	Proven      int
	FirstProven time.Time
	// Canaries counts those of them that count toward the spec's canary.
	Canaries int
	// Working has the zone of each node that the rollout holds, and Slots counts those that all rollouts hold.
	Working []string
	Slots   int
	// Own is the rollout's own budget.
	Own Budget
	// Node is nil to ask whether any node at all may start.
	Node  *Applicant
	Claim ClaimFunc
}

// Applicant is a node that has yet to finish the revision.
type Applicant struct {
	Name, Zone string
	// Held is true if it has a slot or any mark of one, and Holder names the rollout if that is known.
	Held   bool
	Holder string
	// Newer is true if a later release wrote its state.
	Newer bool
	// Out is why it is out of service, if it is.
	Out nodestate.Cause
	// Newcomer is true if it is new and seems empty. Spare is true if a start-up taint also keeps it so.
	Newcomer, Spare bool
	// Dependency says which rollout has to finish it first, if any.
	Dependency nodestate.Cause
	// Drains is true if the change will drain it. Protected is then a pod that has to finish first, if there is one.
	Drains    bool
	Protected *corev1.Pod
	// Rest is how much longer it must wait after it was refused or given back, and Objection is why, if that is known.
	Rest      time.Duration
	Objection nodestate.Cause
	// Budgets has one entry for each rollout that selects it, by name.
	Budgets []Budget
}

// Refusal says why a node may not start.
type Refusal struct {
	// Gate names the gate that is shut, and All is true if it is shut to every node.
	Gate string
	All  bool
	// Cause is empty if the wait is part of ordinary progress.
	Cause nodestate.Cause
	// Retry is when the gate may open with no event to say so.
	Retry time.Duration
}

// gate is one condition for starting a node. It returns nil if that is met.
type gate struct {
	name string
	// all is true if it needs no node to be asked about. Paces is true if it limits what is out of service, which a spare never was in.
	all, paces bool
	shut       func(*Admission) *Refusal
}

func gates() []gate {
	return []gate{
		{name: "failures", all: true, shut: failuresGate},
		{name: "dependencies", all: true, shut: dependenciesGate},
		{name: "window", all: true, shut: windowGate},
		{name: "capacity", all: true, shut: capacityGate},
		{name: "canary", all: true, paces: true, shut: canaryGate},
		{name: "maxUnavailable", all: true, paces: true, shut: ownBudgetGate},
		{name: "gate", all: true, shut: closedGate},
		{name: "newcomer", shut: newcomerGate},
		{name: "newer", shut: newerGate},
		{name: "held", shut: heldGate},
		{name: "out", shut: outGate},
		{name: "dependency", shut: dependencyGate},
		{name: "zone", paces: true, shut: zoneGate},
		{name: "protected", shut: protectedGate},
		{name: "probation", paces: true, shut: probationGate},
		{name: "rest", shut: restGate},
		{name: "budgets", paces: true, shut: budgetsGate},
	}
}

// Admit returns the refusal of the first gate that is shut, or nil. The check
// of quorums and disruption budgets, which costs calls, comes after it.
func Admit(a Admission) *Refusal {
	// A drain may be waiting for the room that a spare would bring, so a spare must not wait for that drain.
	spare := (a.Node == nil && a.Spares) || (a.Node != nil && a.Node.Spare)
	for _, g := range gates() {
		if !g.all && a.Node == nil {
			break
		}
		if g.paces && spare {
			continue
		}
		if r := g.shut(&a); r != nil {
			r.Gate, r.All = g.name, r.All || g.all
			return r
		}
	}
	return nil
}

func refuse(reason, message string) *Refusal {
	return &Refusal{Cause: nodestate.Cause{Reason: reason, Message: message}}
}

func failuresGate(a *Admission) *Refusal {
	if a.Failed >= MaxFailures(a.Spec, a.Own.Limit) {
		return &Refusal{Cause: tooManyFailures()}
	}
	return nil
}

func windowGate(a *Admission) *Refusal {
	if !a.Open && !a.Newcomers {
		return &Refusal{Cause: OutsideWindow(), Retry: a.OpensIn}
	}
	return nil
}

func newcomerGate(a *Admission) *Refusal {
	if (!a.Open && !a.Node.Newcomer) || (a.Node.Spare && a.Joining >= a.Own.Limit) {
		return &Refusal{Retry: a.OpensIn}
	}
	return nil
}

func dependenciesGate(a *Admission) *Refusal {
	if a.Dependency.Reason != "" {
		return &Refusal{Cause: a.Dependency, Retry: a.DependencyEnds}
	}
	return nil
}

func dependencyGate(a *Admission) *Refusal {
	if a.Node.Dependency.Reason != "" {
		return &Refusal{Cause: a.Node.Dependency}
	}
	return nil
}

// closedGate spaces the questions out, since what closes the gate to one node mostly closes it to all.
func closedGate(a *Admission) *Refusal {
	if a.Reopens > 0 {
		return &Refusal{Cause: a.Closed, Retry: a.Reopens}
	}
	return nil
}

func capacityGate(a *Admission) *Refusal {
	if a.Slots >= nodestate.MaxSlots {
		return refuse(v1alpha1.ReasonNoSlot, fmt.Sprintf("%d nodes are being worked on, which is the most there can be", nodestate.MaxSlots))
	}
	return nil
}

func canaryGate(a *Admission) *Refusal {
	if canary := int(a.Spec.Canary); a.Canaries < canary && a.Canaries+len(a.Working) >= canary {
		return &Refusal{}
	}
	return nil
}

// ownBudgetGate spares a look at each node when the answer is the same for all.
func ownBudgetGate(a *Admission) *Refusal {
	if a.Own.HeldByClaimant >= a.Own.Limit {
		return &Refusal{}
	}
	return nil
}

func newerGate(a *Admission) *Refusal {
	if a.Node.Newer {
		return &Refusal{Cause: NewerState(a.Node.Name)}
	}
	return nil
}

// NewerState is why a node whose state cannot be understood is left alone.
func NewerState(node string) nodestate.Cause {
	return nodestate.Cause{Reason: v1alpha1.ReasonNewerState, Message: "a later release of the operator wrote the node's state, so it is left as it is; " +
		"run that release, or once the node is at rest: kubectl quorate reset --force --node " + node}
}

func heldGate(a *Admission) *Refusal {
	switch n := a.Node; {
	case !n.Held:
		return nil
	case n.Holder != "" && n.Holder != a.Rollout:
		return refuse(v1alpha1.ReasonNoSlot, "rollout "+n.Holder+" is working on the node")
	}
	return &Refusal{}
}

func outGate(a *Admission) *Refusal {
	if a.Node.Out.Reason != "" {
		return &Refusal{Cause: a.Node.Out}
	}
	return nil
}

func zoneGate(a *Admission) *Refusal {
	if slices.ContainsFunc(a.Working, func(zone string) bool { return zone != a.Node.Zone }) {
		return &Refusal{}
	}
	return nil
}

func protectedGate(a *Admission) *Refusal {
	if a.Node.Drains && a.Node.Protected != nil {
		return &Refusal{Cause: AwaitProtected(a.Node.Protected), Retry: poll}
	}
	return nil
}

// probationGate keeps a change that kills nodes late from reaching more than two waves of them.
func probationGate(a *Admission) *Refusal {
	if !a.Node.Drains || a.Proven+len(a.Working) < 2*a.Own.Limit {
		return nil
	}
	if left := a.FirstProven.Add(Probation).Sub(a.Now); left > 0 && left <= Probation {
		return &Refusal{Retry: left}
	}
	return nil
}

func restGate(a *Admission) *Refusal {
	if a.Node.Rest > 0 {
		return &Refusal{Cause: a.Node.Objection, Retry: a.Node.Rest}
	}
	return nil
}

func budgetsGate(a *Admission) *Refusal {
	why := a.Claim(Claim{Rollout: a.Rollout, Node: a.Node.Name, Budgets: a.Node.Budgets})
	switch own := a.Own; {
	case why == "":
		return nil
	case own.HeldByClaimant+len(own.Out) >= own.Limit:
		return &Refusal{All: true, Cause: nodestate.Cause{Reason: v1alpha1.ReasonNodesUnavailable, Message: own.spent()}}
	}
	return refuse(v1alpha1.ReasonNoSlot, why)
}
