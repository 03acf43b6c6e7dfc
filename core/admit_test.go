package core_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

// admissible is a node that every gate lets through, under a maxUnavailable of 2.
func admissible() decision.Admission {
	own := decision.Budget{Rollout: "kernel", Limit: 2}
	return decision.Admission{
		Now: epoch(), Rollout: "kernel", Spec: &v1alpha1.NodeRolloutSpec{}, WindowOpen: true, OwnBudget: own, Claim: decision.WithinBudgets,
		Node: &decision.Candidate{Name: "n", Drains: true, Budgets: []decision.Budget{own}},
	}
}

// occupy gives the rollout nodes that it holds and nodes that are out.
func occupy(a *decision.Admission, held, out int) {
	a.HeldZones, a.Slots = make([]string, held), held
	a.OwnBudget.Held, a.OwnBudget.HeldByClaimant, a.OwnBudget.OutOfService = held, held, slices.Repeat([]string{"down"}, out)
	a.Node.Budgets[0] = a.OwnBudget
}

var _ = Describe("starting a node", func() {
	type admission = decision.Admission
	const admitted = ""

	DescribeTable("is refused by the rule",
		func(rule string, edit func(*admission)) {
			a := admissible()
			if edit(&a); rule == admitted {
				Expect(decision.Admit(a)).To(BeNil())
			} else {
				Expect(decision.Admit(a)).To(HaveField("Rule", rule))
			}
		},
		Entry("none", admitted, func(*admission) {}),
		Entry("failures, at maxUnavailable by default", "failures", func(a *admission) { a.Failed = 2 }),
		Entry("none, below that", admitted, func(a *admission) { a.Failed = 1 }),
		Entry("none, below maxFailures", admitted, func(a *admission) { a.Failed, a.Spec.MaxFailures = 2, new(int32(3)) }),
		Entry("window", "window", func(a *admission) { a.WindowOpen = false }),
		Entry("capacity", "capacity", func(a *admission) { a.Slots = nodestate.MaxSlots }),
		Entry("canary", "canary", func(a *admission) { occupy(a, 1, 0); a.Spec.Canary = 1 }),
		Entry("none, once the canary is through", admitted, func(a *admission) { occupy(a, 1, 0); a.Spec.Canary, a.Canaries = 1, 1 }),
		Entry("maxUnavailable", "maxUnavailable", func(a *admission) { occupy(a, 2, 0) }),
		Entry("newerState", "newerState", func(a *admission) { a.Node.NewerState = true }),
		Entry("held", "held", func(a *admission) { a.Node.Held = true }),
		Entry("outOfService", "outOfService", func(a *admission) { a.Node.OutOfService.Reason = v1alpha1.ReasonNodeCordoned }),
		Entry("zone", "zone", func(a *admission) { occupy(a, 1, 0); a.Node.Zone = "b" }),
		Entry("protected", "protected", func(a *admission) { a.Node.Protected = newPod("job", "n") }),
		Entry("none, for a protected pod that is not drained", admitted, func(a *admission) { a.Node.Protected, a.Node.Drains = newPod("job", "n"), false }),
		Entry("survival", "survival", func(a *admission) { a.Finished, a.FirstFinished = 4, epoch().Add(-time.Minute) }),
		Entry("none, in the second wave", admitted, func(a *admission) { a.Finished, a.FirstFinished = 3, epoch() }),
		Entry("none, once the first has lived", admitted, func(a *admission) { a.Finished, a.FirstFinished = 4, epoch().Add(-decision.SurvivalPeriod) }),
		Entry("retry", "retry", func(a *admission) { a.Node.RetryIn = time.Second }),
		Entry("budgets, for nodes that are out", "budgets", func(a *admission) { occupy(a, 1, 1) }),
		Entry("budgets, for another rollout", "budgets", func(a *admission) {
			a.Node.Budgets = append(a.Node.Budgets, decision.Budget{Rollout: "etcd", Limit: 1, OutOfService: []string{"cp-2"}})
		}),
	)

	It("names a node that is in the way, and how to get past it", func() {
		a := admissible()
		occupy(&a, 0, 2)
		Expect(decision.Admit(a)).To(And(HaveField("AllNodes", true), HaveField("Cause.Message", MatchRegexp("such as down.*quorate.dev/exclude"))))
	})

	It("keeps within every limit, and is refused only at one", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			few := func(name string) int { return rapid.IntRange(0, 4).Draw(t, name) }
			a, held, out := admissible(), few("held"), few("outOfService")
			a.OwnBudget.Limit, a.Failed, a.Canaries, a.Spec.Canary = 1+few("limit"), few("failed"), few("proven"), int32(few("canary"))
			occupy(&a, held, out)
			canary := int(a.Spec.Canary)
			within := held+out+1 <= a.OwnBudget.Limit && a.Failed < a.OwnBudget.Limit && (a.Canaries >= canary || a.Canaries+held+1 <= canary)
			NewWithT(t).Expect(decision.Admit(a) == nil).To(Equal(within))
		})
	})

	DescribeTable("is taken back before the interrupt",
		func(ahead, out, lost int, want string) {
			b := decision.Budget{Limit: 2, Held: ahead, OutOfService: slices.Repeat([]string{"down"}, out)}
			Expect(decision.OverLimit(&v1alpha1.NodeRolloutSpec{}, b, lost).Reason).To(Equal(want))
		},
		Entry("not while there is room", 0, 1, 1, admitted),
		Entry("not for a maxUnavailable that was lowered", 3, 0, 0, admitted),
		Entry("once another node has gone down", 1, 1, 0, v1alpha1.ReasonNodesUnavailable),
		Entry("once too many were lost", 0, 0, 2, v1alpha1.ReasonTooManyFailures),
	)
})
