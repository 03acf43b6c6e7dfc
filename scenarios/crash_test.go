package scenarios_test

import (
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func isWrite(c *kube.Call) bool {
	return c.Request.Verb != kube.Get && c.Request.Verb != kube.List && c.Request.Kind.Kind != "Event"
}

// The scenario's own expectations are that it ends complete, with no cordon and no pod left.
var _ = Describe("a reboot rollout of three nodes", func() {
	withFault := func(fault scenario.Step) []kube.Event {
		s := fromLibrary("three-node-reboot")
		s.Steps = slices.Insert(s.Steps, 0, fault)
		events := play(coreOperator(), s)
		reboots := pick(events, func(e *kube.Effect) bool { return e.Type == kube.EffectReboot })
		Expect(reboots).To(ConsistOf(HaveField("Node", "worker-0"), HaveField("Node", "worker-1"), HaveField("Node", "worker-2")))
		return events
	}
	var writes []*kube.Call
	BeforeEach(func() {
		writes = pick(play(coreOperator(), fromLibrary("three-node-reboot")), isWrite)
		Expect(len(writes)).To(BeNumerically(">", 30))
	})

	It("reboots each once, whichever write the operator crashes after", func() {
		for i, w := range slices.DeleteFunc(writes, func(c *kube.Call) bool { return !c.Committed }) {
			By(fmt.Sprintf("crashing after write %d, %s", i+1, &w.Request))
			events := withFault(scenario.Step{CrashController: &scenario.CrashController{AfterWrites: i + 1}})
			Expect(pick(events, func(e *kube.ControllerState) bool { return !e.Up })).NotTo(BeEmpty())
		}
	})

	It("reboots each once, whichever write's reply is lost", func() {
		earlier := map[scenario.APIFault]int{}
		for i, w := range writes {
			By(fmt.Sprintf("losing the reply to write %d, %s", i+1, &w.Request))
			like := scenario.APIFault{Verb: w.Request.Verb, Kind: w.Request.Kind.Kind}
			fault := like
			fault.Error, fault.Skip, fault.Count = scenario.LostReply, earlier[like], 1
			earlier[like]++
			lost := pick(withFault(scenario.Step{APIFault: &fault}), func(c *kube.Call) bool { return c.LostReply })
			Expect(lost).To(HaveLen(1))
			Expect(lost[0].Request.String()).To(Equal(w.Request.String()))
		}
	})
})
