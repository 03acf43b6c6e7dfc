package rollout

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// recount builds the input of decision.Admit, without any API call.
func (a *admission) recount() {
	view, held := a.state.view, a.heldNodes("")
	s := decision.Admission{
		Now: now(), Rollout: a.rollout.Name, Spec: &a.rollout.Spec, Claim: a.Claim, Slots: len(held),
		Failed:   a.failed(a.failures(view, a.latest.Status.FailedNodes)),
		Finished: view.Updated() - view.Skipped, FirstFinished: view.FirstFinished, Canaries: view.Canaries(now(), int(a.rollout.Spec.Canary)),
		HasEmptyNewNodes: len(a.newNodes) > 0, HasSpares: len(a.spares()) > 0, Dependency: cmp.Or(a.cycle(a.rollout.Name), a.blockingDependency(a.dependencies, "")),
	}
	if s.Dependency.Reason == "" {
		s.Dependency, s.DependencyRetryIn = awaitSurvival(a.dependencies)
	}
	if last, node := a.lastGateRefusal(); last != nil {
		s.GateClosed, s.GateRetryIn = last.Cause, decision.RetryIn(last, a.rollout.Generation, s.Now)
		s.GateClosed.Message = node + ": " + last.Message
	}
	if s.WindowOpen = open(a.state.spec.Windows, s.Now); !s.WindowOpen {
		s.OpensIn = a.state.spec.Windows.OpensWithin(s.Now, requeue.Idle)
	}
	for _, h := range held {
		if h.rollout == a.rollout.Name && h.spare() {
			s.SparesHeld++
		} else if h.rollout == a.rollout.Name && h.node != nil {
			s.HeldZones = append(s.HeldZones, h.node.Meta.Labels[a.rollout.Spec.TopologyKey])
		}
	}
	for i := range a.budgets {
		b := &a.budgets[i]
		if b.Rollout == a.rollout.Name {
			*b = a.state.budget(a.rollout)
		}
		if a.countUse(b, a.rollout.Name, held); b.Rollout == a.rollout.Name {
			s.OwnBudget = b.Budget
		}
	}
	a.snapshot = s
}

// ask applies decision.Admit to a node. A node that is no longer due is refused without a cause.
func (a *admission) ask(name string) *decision.Refusal {
	c, due := a.state.view.Candidate(name)
	if !due || a.repeatCancelled(c) {
		return &decision.Refusal{}
	}
	node := a.index.Get(name)
	slot, slotted := a.ledger.Get(node.Meta.UID)
	record, _ := node.ReadRecord(a.rollout.Name)
	applicant := &decision.Candidate{
		Name: name, Zone: c.Zone, Held: slotted || node.Held, Holder: cmp.Or(slot.Rollout, node.Holder()), OutOfService: node.OutOfService(),
		NewerState: node.HeldByNewerRelease || nodestate.RecordByNewerRelease(node.Meta, a.rollout.Name), Protected: a.protected[name],
		Drains:     decision.InterruptFor(&a.rollout.Spec, record.Content, a.state.content).Drains(),
		Dependency: a.blockingDependency(a.dependencies, name),
	}
	applicant.Spare, applicant.NewAndEmpty = a.newNodes[name]
	if objection, refused := a.state.refused[name]; refused {
		applicant.RetryIn, applicant.Objection = a.untilRetry, objection
	}
	// A stored time further ahead than any that the operator writes would keep the node waiting for ever.
	if stored := clock.Until(c.NotBefore); stored <= requeue.Idle {
		applicant.RetryIn = max(applicant.RetryIn, stored)
	}
	if applicant.RetryIn = max(applicant.RetryIn, a.drainRetries[name]); c.Repeats {
		// Repeats may never run out, so other rollouts get the first chance at a slot that has just been freed.
		applicant.RetryIn = max(applicant.RetryIn, clock.Until(a.slotFreedAt.Add(2*batchDelay)))
	}
	for _, b := range a.budgets {
		if b.selector.Matches(labels.Set(node.Meta.Labels)) {
			applicant.Budgets = append(applicant.Budgets, b.Budget)
		}
	}
	snapshot := a.snapshot
	snapshot.Node = applicant
	return decision.Admit(snapshot)
}
