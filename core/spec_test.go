package core_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/internal/spec"
)

var _ = Describe("a spec", func() {
	type S = v1alpha1.NodeRolloutSpec
	near := metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}}

	DescribeTable("is invalid, with the field named",
		func(s S, field string) { Expect(spec.Compile(&s).Invalid).To(MatchError(HavePrefix(field))) },
		Entry(nil, S{NodeSelector: near}, "spec.nodeSelector"),
		Entry(nil, S{ProtectedPods: &near}, "spec.protectedPods"),
		Entry(nil, S{Config: map[string]string{"a/b": ""}}, `spec.config: key "a/b"`),
		Entry("too large a config", S{Config: map[string]string{"a": strings.Repeat("x", 1<<20+1)}}, "spec.config: it has"),
		Entry(nil, S{ConfigInterrupts: map[string]v1alpha1.Interrupt{"*.[a": {}}}, `spec.configInterrupts["*.[a"]`),
		Entry(nil, S{Verify: &v1alpha1.Container{Program: v1alpha1.Program{Image: "check\n"}}}, "spec.verify: image"),
		Entry(nil, S{SkipIf: &v1alpha1.Container{Program: v1alpha1.Program{Env: []corev1.EnvVar{{Name: "A=B"}}}}}, `spec.skipIf: env "A=B"`),
		Entry(nil, S{Installer: v1alpha1.Container{Tolerations: []corev1.Toleration{{Value: "gpu"}}}}, "spec.installer: tolerations[0]"),
		Entry(nil, S{Gate: &v1alpha1.Container{Program: v1alpha1.Program{Image: " gate"}}}, "spec.gate: image"),
		Entry(nil, S{StartupTaints: []string{"gpu=true:NoSchedule"}}, "spec.startupTaints"),
		Entry(nil, S{StartupTaints: []string{corev1.TaintNodeNotReady}}, "spec.startupTaints"),
		Entry(nil, S{StartupTaints: []string{"karpenter.sh/disrupted"}}, "spec.startupTaints"),
		Entry(nil, S{TopologyKey: "a b"}, "spec.topologyKey"),
		Entry(nil, S{Windows: []v1alpha1.Window{{Start: "01:00", End: "02:00", TimeZone: "Mars/Olympus"}}}, "spec.windows[0]"),
	)

	DescribeTable("allows so many nodes at once",
		func(limit string, nodes, want int) {
			Expect(spec.Budget(new(intstr.Parse(limit)), nodes)).To(Equal(want))
		},
		Entry(nil, "3", 100, 3),
		Entry(nil, "10%", 29, 2),
		Entry(nil, "10%", 3, 1),
	)

	windows := func(w v1alpha1.Window) spec.Windows {
		compiled := spec.Compile(&S{Windows: []v1alpha1.Window{w}})
		Expect(compiled.Invalid).NotTo(HaveOccurred())
		return compiled.Windows
	}
	at := func(text string) time.Time {
		t, err := time.Parse(time.DateTime, text)
		Expect(err).NotTo(HaveOccurred())
		return t
	}
	// In 2026 Berlin skips 02:00-03:00 on 29 March, and repeats it on 25 October.
	night := v1alpha1.Window{Days: []v1alpha1.Day{"Sat"}, Start: "22:00", End: "02:00"}
	berlin := v1alpha1.Window{Start: "02:15", End: "03:30", TimeZone: "Europe/Berlin"}

	DescribeTable("has a window that is open by the clock on the wall",
		func(w v1alpha1.Window, utc string, want bool) { Expect(windows(w).Open(at(utc))).To(Equal(want)) },
		Entry("before the start", night, "2026-03-07 21:59:59", false),
		Entry("at the start", night, "2026-03-07 22:00:00", true),
		Entry("past midnight, on a day that is not named", night, "2026-03-08 01:59:59", true),
		Entry("at the end", night, "2026-03-08 02:00:00", false),
		Entry("early on the day that is named", night, "2026-03-07 01:00:00", false),
		Entry("in winter", berlin, "2026-01-10 01:15:00", true),
		Entry("at the same instant of a summer's day", berlin, "2026-07-10 01:45:00", false),
		Entry("as the clocks jump into it", berlin, "2026-03-29 01:00:00", true),
		Entry("in the first of a repeated hour", berlin, "2026-10-25 00:20:00", true),
		Entry("in the second", berlin, "2026-10-25 01:20:00", true),
	)

	It("knows when a window opens, even if its start is skipped", func() {
		Expect(windows(berlin).OpensWithin(at("2026-03-29 00:55:30"), time.Hour)).To(Equal(4*time.Minute + 30*time.Second))
		Expect(windows(berlin).OpensWithin(at("2026-03-29 12:00:00"), time.Hour)).To(BeZero())
	})
})
