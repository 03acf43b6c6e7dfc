package explore

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/draw"
	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

func threeNodes(t *testing.T) *survey {
	catalog, err := sim.NewCatalog(scheme.Scheme, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return &survey{
		subject: &engine.Subject{Plugin: &plugin.Operator{}, Loaded: &backend.Operator{Catalog: catalog}}, calls: []*kube.Call{{Committed: true}},
		base: &scenario.Scenario{
			Metadata: scenario.Metadata{Name: "story"}, Duration: time.Hour,
			Cluster: scenario.Cluster{Nodes: []scenario.NodeGroup{{Name: "n", Count: 3}}, ControllerOn: "n-0"},
		},
	}
}

func TestASweepTroublesOnlyTheNodesOfWorkloads(t *testing.T) {
	g, v := NewWithT(t), threeNodes(t)
	g.Expect(v.networkFaults()).To(BeEmpty())
	v.hosts = []string{"n-0", "n-1"}
	v.base.Steps = v.networkFaults()
	g.Expect(v.base.Steps).To(HaveLen(7), "four for each, but no pause of the controller's node")
	g.Expect(v.base.Validate()).To(Succeed())
}

func TestFaultsOnTheNetworkAreDrawnOnlyForWorkloadsAndStayValidWhileTheyShrink(t *testing.T) {
	g, v := NewWithT(t), threeNodes(t)
	for _, network := range []bool{false, true} {
		generator, drawn := rapid.Custom(func(t *rapid.T) []scenario.Step {
			return (&fuzzBase{survey: v}).around(t, draw.Targets{Nodes: v.permanentNodes(), Network: network})
		}), map[string]bool{}
		for seed := range 500 {
			v.base.Steps = generator.Example(seed)
			for i := range v.base.Steps {
				step := &v.base.Steps[i]
				drawn[step.Action()] = true
				g.Expect(v.base.Validate()).To(Succeed())
				for j, edit := range step.Outline().Simpler {
					if edit != nil && step.Partition != nil {
						step.Outline().Simpler[j]()
					}
				}
			}
			g.Expect(v.base.Validate()).To(Succeed())
		}
		for _, action := range []string{scenario.ActionPartition, scenario.ActionNetworkDelay, scenario.ActionPauseNode} {
			g.Expect(drawn[action]).To(Equal(network), action)
		}
	}
}
