package rollout

import (
	"cmp"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/clock"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/requeue"
)

// recount builds the snapshot that the gates judge, from memory alone.
func (a *admission) recount() {
	view, held := a.memory.view, a.holdings("")
	s := decision.Admission{
		Now: now(), Rollout: a.rollout.Name, Spec: &a.rollout.Spec, Claim: a.Claim, Slots: len(held),
		Failed: a.failed(a.failures(view, a.latest.Status.FailedNodes)),
		Proven: view.Updated() - view.Skipped, FirstProven: view.FirstProven, Canaries: view.Canaries(now(), int(a.rollout.Spec.Canary)),
		Newcomers: len(a.newcomers) > 0, Spares: a.spares, Dependency: cmp.Or(a.cycle(a.rollout.Name), a.awaited(a.dependencies, "")),
	}
	if s.Dependency.Reason == "" {
		s.Dependency, s.DependencyEnds = onProbation(a.dependencies)
	}
	if last, node := a.lastClosure(); last != nil {
		s.Closed, s.Reopens = last.Cause, decision.Rest(last, a.rollout.Generation, s.Now)
		s.Closed.Message = node + ": " + last.Message
	}
	if s.Open = open(a.memory.spec.Windows, s.Now); !s.Open {
		s.OpensIn = a.memory.spec.Windows.OpensWithin(s.Now, requeue.Idle)
	}
	for _, h := range held {
		if h.rollout == a.rollout.Name && h.spare() {
			s.Joining++
		} else if h.rollout == a.rollout.Name && h.node != nil {
			s.Working = append(s.Working, h.node.Meta.Labels[a.rollout.Spec.TopologyKey])
		}
	}
	for i := range a.budgets {
		b := &a.budgets[i]
		if b.Rollout == a.rollout.Name {
			*b = a.memory.budget(a.rollout)
		}
		if a.count(b, a.rollout.Name, held); b.Rollout == a.rollout.Name {
			s.Own = b.Budget
		}
	}
	a.snapshot = s
}

// ask puts a node to the gates. One that is no longer due is refused without a cause.
func (a *admission) ask(name string) *decision.Refusal {
	c, due := a.memory.view.Candidate(name)
	if !due || a.calledOff(c) {
		return &decision.Refusal{}
	}
	node := a.index.Get(name)
	slot, slotted := a.ledger.Get(node.Meta.UID)
	record, _ := nodestate.ReadRecord(node.Meta, a.rollout.Name)
	applicant := &decision.Applicant{
		Name: name, Zone: c.Zone, Held: slotted || node.Held, Holder: cmp.Or(slot.Rollout, node.Holder()), Out: node.Out(),
		Newer: node.Newer || nodestate.NewerRecord(node.Meta, a.rollout.Name), Protected: a.protected[name],
		Drains:     decision.InterruptFor(&a.rollout.Spec, record.Content, a.memory.content).Drains(),
		Dependency: a.awaited(a.dependencies, name),
	}
	applicant.Spare, applicant.Newcomer = a.newcomers[name]
	if objection, refused := a.memory.refused[name]; refused {
		applicant.Rest, applicant.Objection = a.untilRetry, objection
	}
	// A stored time that is further off than any the operator writes would strand the node.
	if stored := clock.Until(c.NotBefore); stored <= requeue.Idle {
		applicant.Rest = max(applicant.Rest, stored)
	}
	if applicant.Rest = max(applicant.Rest, a.rests[name]); c.Repeats {
		// Repeats may never run out, so other rollouts get the first go at a slot that has just been freed.
		applicant.Rest = max(applicant.Rest, clock.Until(a.freed.Add(2*gather)))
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
