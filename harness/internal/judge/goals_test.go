package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("a goal", func() {
	// start sets a goal that is never met, in a scenario whose only fault never heals.
	start := func(goal plugin.Goal) *stream {
		s := newStream(&scenario.Scenario{Steps: []scenario.Step{{Cordon: &scenario.Cordon{}}}}, &plugin.Operator{
			Invariants: []plugin.Invariant{{Name: "Done", Watch: func(run plugin.Run) {
				goal.Name, goal.Within, goal.Overdue = "it is done", time.Minute, func() { run.Failf("It is overdue.") }
				run.Await(goal)
			}}},
		})
		s.zero()
		return s
	}
	budget := func(name string) kube.Key { return kube.Key{Kind: kube.BudgetKind, Namespace: "data", Name: name} }
	var (
		nothing   = plugin.Goal{Needs: &plugin.Needs{}}
		oneNode   = plugin.Goal{Needs: &plugin.Needs{Node: func(name string) bool { return name == "n0" }}}
		oneBudget = plugin.Goal{Needs: &plugin.Needs{Object: func(key kube.Key) bool { return key == budget("zk") }}}
		oneKind   = plugin.Goal{Needs: &plugin.Needs{Kinds: []schema.GroupKind{kube.PodKind}}}
		anyPods   = kube.Fault{Kind: kube.PodKind, Object: kube.Key{Kind: kube.PodKind}}
	)

	DescribeTable("is suspended, with a note, by",
		func(goal plugin.Goal, f kube.Fault) {
			s := start(goal)
			s.fault(f, kube.FaultBegan, kube.FaultTookEffect)
			s.wait(time.Hour)
			Expect(s.Met(s.now)).To(BeTrue())
			Expect(s.end()).To(And(passed(), HaveField("Notes", ContainElement(MatchRegexp("Whether it is done was not judged.*step 1 never heals")))))
		},
		Entry("any fault, if it says nothing", plugin.Goal{}, kube.Fault{Node: "n1"}),
		Entry("a fault on the controller", nothing, kube.Fault{HindersController: true, Kind: kube.SecretKind}),
		Entry("a fault on its node", oneNode, kube.Fault{Node: "n0"}),
		Entry("a fault on the pods of any node", oneNode, anyPods),
		Entry("a fault on its budget", oneBudget, kube.Fault{Object: budget("zk")}),
		Entry("a fault on its kind", oneKind, kube.Fault{HindersController: true, Kind: kube.PodKind}),
		Entry("a fault on all kinds", oneKind, kube.Fault{HindersController: true}),
	)

	DescribeTable("is judged in spite of",
		func(goal plugin.Goal, f kube.Fault) {
			s := start(goal)
			s.fault(f, kube.FaultBegan, kube.FaultTookEffect)
			Expect(s.Met(s.now)).To(BeFalse())
			s.wait(time.Hour)
			Expect(s.end()).To(violated("Done", "overdue"))
		},
		Entry("a fault that Despite picks", plugin.Goal{Despite: func(f *kube.Fault) bool { return !f.HindersController }}, kube.Fault{Node: "n0"}),
		Entry("a node's wrong clock", plugin.Goal{}, kube.Fault{Action: scenario.ActionClockSkew, Node: "n0"}),
		Entry("a fault on pods, if it needs only the controller", nothing, anyPods),
		Entry("a fault on another node", oneNode, kube.Fault{Node: "n1"}),
		Entry("a fault on a budget, if it needs only a node", oneNode, kube.Fault{Object: budget("zk")}),
		Entry("a fault on another budget", oneBudget, kube.Fault{Object: budget("web")}),
		Entry("a fault on another kind", oneKind, kube.Fault{HindersController: true, Kind: kube.SecretKind}),
	)

	DescribeTable("is judged under a fault that has not taken effect yet",
		func(f kube.Fault) {
			s := start(plugin.Goal{})
			s.put(others, node(0))
			s.fault(f, kube.FaultBegan)
			s.wait(time.Hour)
			Expect(s.end()).To(violated("Done", "overdue"))
		},
		Entry("a broken watch", kube.Fault{Action: scenario.ActionWatchBreak, HindersController: true, Kind: kube.SecretKind}),
		Entry("a bad reboot", kube.Fault{Action: scenario.ActionBadReboot}),
		Entry("an autoscaler", kube.Fault{Action: scenario.ActionAutoscaler}),
	)

	DescribeTable("that comes to need a broken node",
		func(heal []kube.FaultPhase, outcome OmegaMatcher) {
			needed := false
			s := start(plugin.Goal{Needs: &plugin.Needs{Node: func(string) bool { return needed }}})
			s.fault(kube.Fault{Node: "n0"}, kube.FaultBegan)
			s.wait(50 * time.Second)
			needed = true
			s.fault(kube.Fault{Node: "n0"}, heal...)
			s.wait(time.Hour)
			Expect(s.end()).To(outcome)
		},
		Entry("is suspended", nil, passed()),
		Entry("counts from the healing", []kube.FaultPhase{kube.FaultHealed}, HaveField("Violations", ConsistOf(HaveField("AtSeconds", 110.0)))),
	)

	It("says so if the run ends with the controller down", func() {
		s := start(nothing)
		s.emit(&kube.ControllerState{})
		s.wait(time.Hour)
		Expect(s.end()).To(And(passed(), HaveField("Notes", ConsistOf(ContainSubstring("with the controller down")))))
	})
})
