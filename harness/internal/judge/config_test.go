package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("ConfigConvergence", func() {
	var s *stream
	// A Secret stands in for the custom resource, and any pod holds the write back.
	op := &plugin.Operator{Configs: []plugin.Config{{
		Owner:    kube.SecretKind,
		Desired:  func(o client.Object) *corev1.ConfigMap { return configMap("app", o.(*corev1.Secret).StringData) },
		Writable: func(w kube.Reader, _ client.Object) bool { return len(w.List(kube.PodKind, "", nil)) == 0 },
		Complete: func(o client.Object) bool { return o.GetLabels()["phase"] == "complete" },
	}}}
	want := map[string]string{"workers": "8"}
	owner := &corev1.Secret{TypeMeta: typed("Secret"), ObjectMeta: metav1.ObjectMeta{Name: "app"}, StringData: want}
	write := func(by kube.Origin) { s.put(by, configMap("app", want)) }
	claim := func(by kube.Origin) {
		edit(s, by, owner, func(o *corev1.Secret) { o.Labels = map[string]string{"phase": "complete"} })
	}
	lag := kube.Fault{ID: 0, Action: "informerLag", HindersController: true}
	broken := kube.Fault{ID: 0, Action: "watchBreak", HindersController: true}

	BeforeEach(func() {
		s = newStream(&scenario.Scenario{Steps: []scenario.Step{
			{InformerLag: &scenario.InformerLag{For: time.Hour}}, {Cordon: &scenario.Cordon{}},
		}}, op)
		s.put(others, configMap("app", map[string]string{"workers": "2"}))
		s.zero()
		s.put(others, owner)
	})

	It("passes a write within the minute", func() {
		s.wait(time.Minute)
		Expect(s.Met(s.now)).To(BeFalse())
		s.reconcile(write)
		s.reconcile(claim)
		Expect(s.Met(s.now)).To(BeTrue())
		s.wait(time.Hour)
		Expect(s.end()).To(And(passed(), tested("ConfigConvergence", true)))
	})

	It("fails a later one, at the time it was due", func() {
		s.wait(61 * time.Second)
		s.reconcile(write)
		found := s.end()
		Expect(found).To(violated("ConfigConvergence", `workers is "2", not "8"`))
		Expect(found.Violations[0].AtSeconds).To(Equal(60.0))
	})

	It("fails a deleted ConfigMap that stays deleted", func() {
		s.reconcile(write)
		s.remove(others, configMap("app", nil))
		s.wait(time.Hour)
		Expect(s.end()).To(violated("ConfigConvergence", "does not exist"))
	})

	DescribeTable("counts the minute from when",
		func(stop, resume func()) {
			s.wait(50 * time.Second)
			stop()
			s.wait(10 * time.Minute)
			resume()
			s.wait(time.Hour)
			Expect(s.end().Violations).To(ConsistOf(HaveField("AtSeconds", 710.0)))
		},
		Entry("the write is allowed", func() { s.put(others, member(0)) }, func() { s.remove(others, member(0)) }),
		Entry("faults heal", func() { s.fault(lag, kube.FaultBegan, kube.FaultTookEffect) }, func() { s.fault(lag, kube.FaultHealed) }),
		Entry("a watch heals that broke with a change on its way", func() {
			s.put(others, node(0))
			s.fault(broken, kube.FaultBegan)
		}, func() { s.fault(broken, kube.FaultHealed) }),
		Entry("the controller is back", func() { s.emit(&kube.ControllerState{}) }, func() { s.emit(&kube.ControllerState{Up: true}) }),
	)

	It("takes no excuse from a fault that had no effect", func() {
		s.fault(kube.Fault{Action: "apiFault", HindersController: true}, kube.FaultBegan)
		s.wait(time.Hour)
		Expect(s.end()).To(violated("ConfigConvergence", "still differs"))
	})

	It("says when the run was too short", func() {
		s.wait(59 * time.Second)
		Expect(s.end()).To(And(passed(), tested("ConfigConvergence", false), HaveField("Notes", ConsistOf(ContainSubstring("too short")))))
	})

	It("takes no excuse from a node that has none of its pods", func() {
		s.fault(kube.Fault{ID: 1, Action: "cordon", Node: "n0"}, kube.FaultBegan, kube.FaultTookEffect)
		s.wait(time.Hour)
		Expect(s.end()).To(violated("ConfigConvergence", "still differs"))
	})

	It("neither judges nor waits under a fault in its namespace that never heals", func() {
		s.fault(kube.Fault{ID: 1, Action: "pdbStall", Object: kube.Key{Kind: kube.BudgetKind, Namespace: "data", Name: "zk"}}, kube.FaultBegan)
		s.wait(time.Hour)
		Expect(s.Met(s.now)).To(BeTrue())
		Expect(s.end()).To(And(passed(), HaveField("Notes", ConsistOf(ContainSubstring("never heals")))))
	})

	It("fails a write that was not allowed", func() {
		s.put(others, member(0))
		s.reconcile(write)
		Expect(s.end()).To(violated("ConfigConvergence", "did not allow"))
	})

	It("fails a claim to be complete while it differs", func() {
		s.reconcile(claim)
		Expect(s.end()).To(violated("ConfigConvergence", "as complete"))
	})

	It("spares a claim that was true when its reconcile began", func() {
		s.reconcile(write)
		s.reconcile(func(by kube.Origin) {
			s.put(others, configMap("app", nil))
			claim(by)
		})
		Expect(s.end()).To(passed())
	})
})
