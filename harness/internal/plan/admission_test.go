package plan_test

import (
	"context"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/plan"
)

var _ = Describe("A dump whose namespace limits what pods it admits", func() {
	var cluster []client.Object
	BeforeEach(func(ctx context.Context) { cluster = must(settle(ctx, must(os.ReadFile("testdata/admission.yaml")))) })
	rehearse := func(ctx context.Context, without ...string) answer {
		return quorate(ctx, "plan", file(must(listOf(cluster, without...))), rolloutFile, "--no-budgets")
	}
	each := func(edit func(client.Object)) {
		for _, obj := range cluster {
			if obj.GetNamespace() == "shop" || obj.GetName() == "shop" {
				edit(obj)
			}
		}
	}
	restrict := func(obj client.Object) {
		if ns, ok := obj.(*corev1.Namespace); ok {
			ns.Labels["pod-security.kubernetes.io/enforce"] = "restricted"
		}
	}
	shrink := func(obj client.Object) {
		if quota, ok := obj.(*corev1.ResourceQuota); ok {
			quota.Spec.Hard[corev1.ResourceRequestsCPU] = resource.MustParse("200m")
		}
	}
	narrow := func(obj client.Object) {
		if limits, ok := obj.(*corev1.LimitRange); ok {
			limits.Spec.Limits[0].Max = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("64Mi")}
		}
	}
	refusal := func(a answer) string {
		var messages []string
		for _, h := range a.Hazards {
			if h.Kind == plan.NotAdmitted {
				messages = append(messages, h.Message)
			}
		}
		return strings.Join(messages, "\n")
	}

	It("finishes with no finding if the pods comply, though the quota is full", func(ctx context.Context) {
		a := rehearse(ctx)
		Expect(a.status).To(Equal(cli.Held))
		Expect(refusal(a)).To(BeEmpty())
		Expect(a.Assumptions).NotTo(ContainElement(ContainSubstring("admit")))
	})

	DescribeTable("says that an evicted pod would not come back", func(ctx context.Context, tighten func(client.Object), reason string) {
		each(tighten)
		a := rehearse(ctx)
		Expect(a.status).To(Equal(cli.Violated))
		Expect(refusal(a)).To(And(ContainSubstring("would lose 1 of its 3 pods"), ContainSubstring(reason)))

		a = rehearse(ctx, "PodDisruptionBudget")
		Expect(a.status).To(Equal(cli.Held), "with no budget, nothing stops the rollout")
		Expect(refusal(a)).To(ContainSubstring(reason))
	},
		Entry("under a Pod Security level that came later", restrict, `violates PodSecurity "restricted:latest"`),
		Entry("under a quota that was lowered", shrink, "exceeded quota: cap"),
		Entry("under a limit range that was narrowed", narrow, "maximum memory usage per Container"),
	)

	DescribeTable("refuses no pod that the real cluster would have edited first", func(ctx context.Context, edit func(client.Object), without, assumed string) {
		each(edit)
		a := rehearse(ctx, without)
		Expect(a.status).To(Equal(cli.Held))
		Expect(a.Assumptions).To(ContainElement(HavePrefix(assumed)))
	},
		Entry("by a webhook that hardens it", func(obj client.Object) {
			if pod, ok := obj.(*corev1.Pod); ok {
				pod.Spec.Containers[0].SecurityContext = &corev1.SecurityContext{RunAsNonRoot: new(true)}
			}
			restrict(obj)
		}, "", "Pod Security admits"),
		Entry("by a limit range that was not dumped", func(client.Object) {}, "LimitRange", "Quotas and limit ranges admit"),
	)
})
