package decision

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/core/agent"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// Fact is something that is read only when a step needs it. The zero value has not been read.
type Fact[T any] struct {
	value T
	known bool
}

// Known returns a fact that has been read.
func Known[T any](value T) Fact[T] { return Fact[T]{value, true} }

// Get returns the value, and whether it has been read.
func (f Fact[T]) Get() (T, bool) { return f.value, f.known }

// Facts are the things that take an API call to learn.
type Facts struct {
	// Pods are all those on the node.
	Pods    Fact[[]*corev1.Pod]
	Quorums Fact[[]Quorum]
	// ConfigSynced is true if the ConfigMap holds the spec's config.
	ConfigSynced Fact[bool]
	// Volumes names those that are attached to the node, and that no pod on it uses.
	Volumes Fact[[]string]
	// UnreadyReplacements has one replacement pod that is not ready yet, for each workload in Work.Evicted that has such a pod.
	UnreadyReplacements Fact[map[nodestate.Workload]*corev1.Pod]
	// OverLimit is the result of the function OverLimit for this node.
	OverLimit Fact[nodestate.Cause]
	// Check is discarded after each write, so that every disruption follows a fresh check.
	Check Fact[Check]
}

// Need names one of the Facts.
type Need int

// The zero Need asks for nothing.
const (
	NeedPods Need = iota + 1
	NeedQuorums
	NeedConfigSynced
	NeedVolumes
	NeedOverLimit
	NeedCheck
	NeedUnreadyReplacements
)

// Disruption says what would be done to a node, so that a check can judge it.
type Disruption struct {
	// Drains is true if its pods are to be evicted, and those that are left go down with it.
	Drains bool
	// OneAtATime is true if the quorum members among those pods may be evicted one at a time.
	OneAtATime bool
	// MustBeEmpty is true if the node may go on only while it runs no workloads, because it is a spare or no window is open.
	MustBeEmpty bool
}

// DisruptionFor describes what this interrupt and revision would do to a node.
func DisruptionFor(plan nodestate.Interrupt, record nodestate.Record, revision int64) Disruption {
	return Disruption{Drains: plan.Drains(), OneAtATime: plan.Drains() && record.UnschedulableRevision != revision}
}

// Check is the result of asking the precondition, the protected pods and the disruption budgets whether a node may be disrupted.
type Check struct {
	Disruption Disruption
	// Began is the time before its first read.
	Began time.Time
	// Objection is empty if the check passed.
	Objection nodestate.Cause
	// UnderBudget are the ready pods under a disruption budget that would go down with the node.
	UnderBudget []*corev1.Pod
}

// Authorize refuses a step that could take a pod down, unless a check has just passed.
// The operator asks it about every step, whichever Func chose the step.
func Authorize(o *Observation, s Step) error {
	ordered := s.Create && s.Work != nil && s.Work.Order != nil && needsPermit(s.Work.Order.Stage)
	if !ordered && s.Permit == nil && len(s.Evict) == 0 {
		return nil
	}
	switch check, known := o.Check.Get(); {
	case !known || check.Objection.Reason != "":
		return errors.New("a step would disrupt the node without a check that passed")
	case o.Now.Sub(check.Began) >= agent.PermitValidity:
		return fmt.Errorf("the API server answered too slowly: a check must be acted on within %s", agent.PermitValidity)
	}
	return nil
}

// read returns a fact's value. If the fact has not been read, Decide discards the
// transition's result and asks for the first such fact.
func read[T any](t *transition, f Fact[T], need Need) T {
	if !f.known && t.need == 0 {
		t.need = need
	}
	return f.value
}

func (t *transition) pods() []*corev1.Pod { return read(t, t.Pods, NeedPods) }
func (t *transition) quorums() []Quorum   { return read(t, t.Quorums, NeedQuorums) }
func (t *transition) configSynced() bool  { return read(t, t.ConfigSynced, NeedConfigSynced) }

func (t *transition) check(q Disruption) Check {
	if t.need == 0 {
		t.disruption = q
	}
	if t.Check.value.Disruption != q {
		return read(t, Fact[Check]{}, NeedCheck)
	}
	return read(t, t.Check, NeedCheck)
}

// objection says why the node may not be disrupted now, or is empty if it may.
func (t *transition) objection(plan nodestate.Interrupt) nodestate.Cause {
	q := DisruptionFor(plan, t.Record, t.Work.Revision)
	q.MustBeEmpty = t.Work.Spare || (t.Work.NewNode && !t.WindowOpen && plan.Needed())
	return t.check(q).Objection
}

// finalObjection is asked just before the node is taken down. It also counts maxUnavailable and
// maxFailures again, since other nodes may have gone down after this one started.
func (t *transition) finalObjection(plan nodestate.Interrupt) nodestate.Cause {
	if cause := read(t, t.OverLimit, NeedOverLimit); cause.Reason != "" {
		return cause
	}
	if cause := t.unscheduledMemberObjection(); cause.Reason != "" {
		return cause
	}
	return t.objection(plan)
}

// objectionTo is asked both before an order and before its permit. With two
// different tests, an order could be made and cancelled for ever.
func (t *transition) objectionTo(order *nodestate.Order) nodestate.Cause {
	if takesNodeDown(order) {
		return t.finalObjection(order.Interrupt)
	}
	return t.objection(order.Interrupt)
}

// takesNodeDown reports whether an order is an interrupt, or an installer that can act as one.
func takesNodeDown(order *nodestate.Order) bool {
	return order.Stage == v1alpha1.PodStageInterrupt || len(order.Interrupt.StaticPods) > 0
}
