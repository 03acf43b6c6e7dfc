package decision

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// SurvivalPeriod is how long the first finished node must stay up before more than twice maxUnavailable nodes
// are drained. It covers the minute that Kubernetes takes to notice a dead node.
const SurvivalPeriod = 2 * time.Minute

// Admission is what is known when a rollout wants to start a node.
type Admission struct {
	Now     time.Time
	Rollout string
	Spec    *v1alpha1.NodeRolloutSpec
	// WindowOpen is true while one of the rollout's maintenance windows is open. OpensIn is the time until one opens, if that is soon.
	WindowOpen bool
	OpensIn    time.Duration
	// HasEmptyNewNodes is true if a node has just joined and seems to run no workloads. Such a node needs no window.
	// HasSpares is true if one of them is a spare, which is a new node that a start-up taint keeps empty.
	HasEmptyNewNodes, HasSpares bool
	// SparesHeld counts the spares that the rollout holds. They are neither in HeldZones nor in any budget.
	SparesHeld int
	// Dependency is set if another rollout must finish before any node starts.
	// DependencyRetryIn is how long that wait lasts, if it is known.
	Dependency        nodestate.Cause
	DependencyRetryIn time.Duration
	// GateClosed is why spec.gate last refused a node. GateRetryIn is the time until the gate is run for another node.
	GateClosed  nodestate.Cause
	GateRetryIn time.Duration
	// Failed counts the nodes that have failed the revision.
	Failed int
	// Finished counts the nodes that have finished it and were not skipped. FirstFinished is when the first of them finished.
	Finished      int
	FirstFinished time.Time
	// Canaries counts the finished nodes that count toward spec.canary.
	Canaries int
	// HeldZones has the zone of each node that the rollout holds. Slots counts the nodes that all rollouts hold.
	HeldZones []string
	Slots     int
	// OwnBudget is the rollout's own budget.
	OwnBudget Budget
	// Node is nil to ask whether any node at all may start.
	Node  *Candidate
	Claim ClaimFunc
}

// Candidate is a node that has yet to finish the revision.
type Candidate struct {
	Name, Zone string
	// Held is true if it has a slot or any mark of one, and Holder names the rollout if that is known.
	Held   bool
	Holder string
	// NewerState is true if a later release wrote its state.
	NewerState bool
	// OutOfService is set if the node is down, or someone else has cordoned it.
	OutOfService nodestate.Cause
	// NewAndEmpty is true if it has just joined and seems to run no workloads. Spare is
	// true if a start-up taint also keeps workloads off it.
	NewAndEmpty, Spare bool
	// Dependency says which rollout has to finish it first, if any.
	Dependency nodestate.Cause
	// Drains is true if the change will drain it. Protected is then a pod that has to finish first, if there is one.
	Drains    bool
	Protected *corev1.Pod
	// RetryIn is how much longer it must wait after it was refused or released. Objection is the reason, if that is known.
	RetryIn   time.Duration
	Objection nodestate.Cause
	// Budgets has one entry for each rollout that selects it, by name.
	Budgets []Budget
}

// Refusal says why a node may not start.
type Refusal struct {
	// Rule names the rule that refused. AllNodes is true if the rule refuses every node.
	Rule     string
	AllNodes bool
	// Cause is empty if the wait is part of ordinary progress.
	Cause nodestate.Cause
	// Retry is when to ask again, if no watch event will signal the change.
	Retry time.Duration
}

// rule is one condition for starting a node. Its check returns nil if the condition is met.
type rule struct {
	name string
	// allNodes is true if the answer is the same for every node. exceptSpares is true if the rule limits how many
	// nodes are out of service. It does not apply to spares, which were never in service.
	allNodes, exceptSpares bool
	check                  func(*Admission) *Refusal
}

func rules() []rule {
	return []rule{
		{name: "failures", allNodes: true, check: failuresRule},
		{name: "dependencies", allNodes: true, check: dependenciesRule},
		{name: "window", allNodes: true, check: windowRule},
		{name: "capacity", allNodes: true, check: capacityRule},
		{name: "canary", allNodes: true, exceptSpares: true, check: canaryRule},
		{name: "maxUnavailable", allNodes: true, exceptSpares: true, check: ownBudgetRule},
		{name: "gate", allNodes: true, check: gateRule},
		{name: "newNode", check: newNodeRule},
		{name: "newerState", check: newerStateRule},
		{name: "held", check: heldRule},
		{name: "outOfService", check: outOfServiceRule},
		{name: "dependency", check: nodeDependencyRule},
		{name: "zone", exceptSpares: true, check: zoneRule},
		{name: "protected", check: protectedRule},
		{name: "survival", exceptSpares: true, check: survivalRule},
		{name: "retry", check: retryRule},
		{name: "budgets", exceptSpares: true, check: budgetsRule},
	}
}

// Admit returns the refusal of the first rule that is not met, or nil. Quorums and
// disruption budgets cost API calls, so the caller checks them afterwards.
func Admit(a Admission) *Refusal {
	// A drain may be waiting for the room that a spare would bring, so a spare must not wait for that drain.
	spare := (a.Node == nil && a.HasSpares) || (a.Node != nil && a.Node.Spare)
	for _, g := range rules() {
		if !g.allNodes && a.Node == nil {
			break
		}
		if g.exceptSpares && spare {
			continue
		}
		if r := g.check(&a); r != nil {
			r.Rule, r.AllNodes = g.name, r.AllNodes || g.allNodes
			return r
		}
	}
	return nil
}

func refuse(reason, message string) *Refusal {
	return &Refusal{Cause: nodestate.Cause{Reason: reason, Message: message}}
}

func failuresRule(a *Admission) *Refusal {
	if a.Failed >= MaxFailures(a.Spec, a.OwnBudget.Limit) {
		return &Refusal{Cause: TooManyFailures()}
	}
	return nil
}

func windowRule(a *Admission) *Refusal {
	if !a.WindowOpen && !a.HasEmptyNewNodes {
		return &Refusal{Cause: OutsideWindow(), Retry: a.OpensIn}
	}
	return nil
}

func newNodeRule(a *Admission) *Refusal {
	if (!a.WindowOpen && !a.Node.NewAndEmpty) || (a.Node.Spare && a.SparesHeld >= a.OwnBudget.Limit) {
		return &Refusal{Retry: a.OpensIn}
	}
	return nil
}

func dependenciesRule(a *Admission) *Refusal {
	if a.Dependency.Reason != "" {
		return &Refusal{Cause: a.Dependency, Retry: a.DependencyRetryIn}
	}
	return nil
}

func nodeDependencyRule(a *Admission) *Refusal {
	if a.Node.Dependency.Reason != "" {
		return &Refusal{Cause: a.Node.Dependency}
	}
	return nil
}

// gateRule pauses all nodes after spec.gate has refused one, since it would probably refuse the others too.
func gateRule(a *Admission) *Refusal {
	if a.GateRetryIn > 0 {
		return &Refusal{Cause: a.GateClosed, Retry: a.GateRetryIn}
	}
	return nil
}

func capacityRule(a *Admission) *Refusal {
	if a.Slots >= nodestate.MaxSlots {
		return refuse(v1alpha1.ReasonNoSlot, fmt.Sprintf("%d nodes are being worked on, which is the operator's limit", nodestate.MaxSlots))
	}
	return nil
}

func canaryRule(a *Admission) *Refusal {
	if canary := int(a.Spec.Canary); a.Canaries < canary && a.Canaries+len(a.HeldZones) >= canary {
		return &Refusal{}
	}
	return nil
}

// ownBudgetRule saves looking at each node when the rollout's own budget is used up.
func ownBudgetRule(a *Admission) *Refusal {
	if a.OwnBudget.HeldByClaimant >= a.OwnBudget.Limit {
		return &Refusal{}
	}
	return nil
}

func newerStateRule(a *Admission) *Refusal {
	if a.Node.NewerState {
		return &Refusal{Cause: NewerState(a.Node.Name)}
	}
	return nil
}

// NewerState is why a node whose state cannot be understood is left alone.
func NewerState(node string) nodestate.Cause {
	return nodestate.Cause{Reason: v1alpha1.ReasonNewerState, Message: "a later release of the operator wrote the node's state, so it is left as it is; " +
		"run that release, or once no installer, reboot or restart is under way there: kubectl quorate reset --force --node " + node}
}

func heldRule(a *Admission) *Refusal {
	switch n := a.Node; {
	case !n.Held:
		return nil
	case n.Holder != "" && n.Holder != a.Rollout:
		return refuse(v1alpha1.ReasonNoSlot, "rollout "+n.Holder+" is working on the node")
	}
	return &Refusal{}
}

func outOfServiceRule(a *Admission) *Refusal {
	if a.Node.OutOfService.Reason != "" {
		return &Refusal{Cause: a.Node.OutOfService}
	}
	return nil
}

func zoneRule(a *Admission) *Refusal {
	if slices.ContainsFunc(a.HeldZones, func(zone string) bool { return zone != a.Node.Zone }) {
		return &Refusal{}
	}
	return nil
}

func protectedRule(a *Admission) *Refusal {
	if a.Node.Drains && a.Node.Protected != nil {
		return &Refusal{Cause: ProtectedPodCause(a.Node.Protected), Retry: poll}
	}
	return nil
}

// survivalRule keeps a change that kills nodes after a delay from reaching more than twice maxUnavailable of them.
func survivalRule(a *Admission) *Refusal {
	if !a.Node.Drains || a.Finished+len(a.HeldZones) < 2*a.OwnBudget.Limit {
		return nil
	}
	if left := a.FirstFinished.Add(SurvivalPeriod).Sub(a.Now); left > 0 && left <= SurvivalPeriod {
		return &Refusal{Retry: left}
	}
	return nil
}

func retryRule(a *Admission) *Refusal {
	if a.Node.RetryIn > 0 {
		return &Refusal{Cause: a.Node.Objection, Retry: a.Node.RetryIn}
	}
	return nil
}

func budgetsRule(a *Admission) *Refusal {
	why := a.Claim(Claim{Rollout: a.Rollout, Node: a.Node.Name, Budgets: a.Node.Budgets})
	switch own := a.OwnBudget; {
	case why == "":
		return nil
	case own.HeldByClaimant+len(own.OutOfService) >= own.Limit:
		return &Refusal{AllNodes: true, Cause: nodestate.Cause{Reason: v1alpha1.ReasonNodesUnavailable, Message: own.exhaustedMessage()}}
	}
	return refuse(v1alpha1.ReasonNoSlot, why)
}
