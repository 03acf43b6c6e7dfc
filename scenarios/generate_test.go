package scenarios_test

import (
	"bytes"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/scenarios"
)

var _ = Describe("core's generator", func() {
	draw := rapid.Custom(scenarios.Operators()[0].Generate)

	It("draws valid scenarios that use every action and every cautious field", func() {
		var all []byte
		for seed := range 800 {
			s := draw.Example(seed)
			Expect(s.Validate()).To(Succeed())
			text, err := scenario.Marshal(s)
			Expect(err).NotTo(HaveOccurred())
			all = append(all, text...)
		}
		for _, field := range []string{
			scenario.ActionApply, scenario.ActionPatch, scenario.ActionDelete, scenario.ActionRebootNode, scenario.ActionCordon,
			scenario.ActionPDBStall, scenario.ActionFailPods, scenario.ActionInformerLag, scenario.ActionWatchBreak,
			scenario.ActionCrashController, scenario.ActionAPIFault,
			scenario.ActionBadReboot, scenario.ActionDrain, scenario.ActionAutoscaler, scenario.ActionClockSkew, scenario.ActionPauseNode, "exitCode", "propagationPolicy",
			"verify", "soak", "canary", "maxFailures", "windows", "skipIf", "topologyKey", "quorate.dev/exclude",
			"repeatInterval", "dependsOn", "scope", "gate", "startupTaints", "daemonSets", "replacementTimeout", "loadBalancerDelay", "preferUpdatedNodes", "statefulSetName", "providerID",
		} {
			Expect(bytes.Contains(all, []byte(field+":"))).To(BeTrue(), "no scenario has %s", field)
		}
		for _, sign := range []string{
			"mode: NeverReturns", "mode: DiesLater", "mode: LateStatus", "like: Karpenter", "error: Forbidden", "kind: VolumeAttachment", `"v":99`, "containerd",
			"name: kafka", "name: engine", "name: dns", "name: cni", "name: notebook", "name: trainer", "name: pinned", "status.revision == 2", "drain: false", "name: servers",
		} {
			Expect(bytes.Contains(all, []byte(sign))).To(BeTrue(), "no scenario has %s", sign)
		}
	})
})
