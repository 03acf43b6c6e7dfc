package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("Quiescence, with a declared renewal,", func() {
	const period = 3 * time.Second
	var s *stream
	op := &plugin.Operator{Renewals: []plugin.Renewal{{
		Kind: kube.PodKind, Annotation: "permit", Every: period,
		While: func(_ kube.Reader, obj client.Object) bool { return obj.GetName() == member(0).Name },
	}}}
	annotate := func(pod int, keys ...string) {
		s.reconcile(func(by kube.Origin) {
			edit(s, by, member(pod), func(p *corev1.Pod) {
				p.Annotations = map[string]string{}
				for _, key := range keys {
					p.Annotations[key] = time.Duration(s.now.UnixNano()).String()
				}
			})
		})
	}
	idle := func(times int) {
		for range times {
			s.reconcile(func(kube.Origin) {})
		}
	}

	DescribeTable("judges",
		func(every time.Duration, turn func(), outcome OmegaMatcher) {
			s = newStream(&scenario.Scenario{}, op)
			s.put(others, member(0))
			s.put(others, member(1))
			s.zero()
			for range 10 * time.Minute / every {
				s.wait(every)
				turn()
			}
			Expect(s.end()).To(outcome)
		},
		Entry("renewals, each with its echo", period, func() { annotate(0, "permit"); idle(1) }, And(passed(), tested("Quiescence", true))),
		Entry("a loop beside them", period, func() { annotate(0, "permit"); idle(2) }, violated("Quiescence", "tight loop")),
		Entry("renewals that come too fast", time.Second, func() { annotate(0, "permit") }, violated("Quiescence", "again and again")),
		Entry("renewals of an object with no use for them", 2*period, func() { annotate(1, "permit") }, violated("Quiescence", "again and again")),
		Entry("another annotation", 2*period, func() { annotate(0, "seen") }, violated("Quiescence", "again and again")),
		Entry("a write that changes more", 2*period, func() { annotate(0, "permit", "seen") }, violated("Quiescence", "again and again")),
	)
})
