package explore

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes/scheme"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestAGeneratorsScenariosGetValidFaultsOnReplicas(t *testing.T) {
	g, drawn := NewWithT(t), map[string]bool{}
	base := &scenario.Scenario{Metadata: scenario.Metadata{Name: "story"}, Duration: time.Hour}
	generator := rapid.Custom(func(t *rapid.T) *scenario.Scenario {
		return withReplicaFaults(t, base, &plugin.Packaged{UpgradeTo: "v2"})
	})
	for seed := range 200 {
		s := generator.Example(seed)
		g.Expect(s.Validate()).To(Succeed())
		longer := s.Duration > time.Hour
		g.Expect(longer).To(Equal(len(s.Steps) > 0))
		for i := range s.Steps {
			drawn[s.Steps[i].Action()] = true
			// The shrinker makes each edit on the result of those before it.
			for j, edit := range s.Clone().Steps[i].Outline().Simpler {
				if edit != nil {
					s.Steps[i].Outline().Simpler[j]()
				}
			}
		}
		g.Expect(s.Validate()).To(Succeed())
	}
	g.Expect(drawn).To(HaveLen(4))
}

func TestAPodFaultSparesTheOperatorAndNotItsAgents(t *testing.T) {
	g := NewWithT(t)
	own := labels.Set{"app": "shop", "control-plane": "manager"}
	selector, err := metav1.LabelSelectorAsSelector(excluding(nil, own, labels.SelectorFromSet(own)))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(selector.Matches(own)).To(BeFalse())
	g.Expect(selector.Matches(labels.Set{"app": "shop"})).To(BeTrue())
}

func TestASweepUpgradesUnlessTheStoryDoes(t *testing.T) {
	g := NewWithT(t)
	catalog, err := sim.NewCatalog(scheme.Scheme, nil)
	g.Expect(err).NotTo(HaveOccurred())
	v := &survey{
		subject: &engine.Subject{Plugin: &plugin.Operator{Packaged: &plugin.Packaged{UpgradeTo: "v2"}}, Loaded: &backend.Operator{Catalog: catalog}},
		base:    &scenario.Scenario{}, calls: []*kube.Call{{Committed: true}},
	}
	_, _, upgrades := v.leaderFaults()
	g.Expect(upgrades).To(HaveExactElements(HaveField("UpgradeController.Image", "v2")))
	v.base.Steps = upgrades
	_, restarts, upgrades := v.leaderFaults()
	g.Expect(restarts).To(HaveLen(1))
	g.Expect(upgrades).To(BeEmpty())
}
