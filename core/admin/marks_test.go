package admin_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/quorate-dev/quorate/core/admin"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
)

func postponed(reason, message string) string {
	return must(nodestate.Record{Postponed: &nodestate.Postponement{Revision: 2, Cause: nodestate.Cause{Reason: reason, Message: message}}}.Encode())
}

var _ = Describe("the marks of a drain", func() {
	theirs := corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}

	DescribeTable("go with a reset, but for those of others", func(ctx context.Context, ours bool, label string, stays bool) {
		n := held(nodestate.Work{Stage: nodestate.StageInstalling})
		n.Spec.Taints = []corev1.Taint{nodestate.DrainingTaint(), theirs, nodestate.PendingTaint("gone")}
		if n.Labels[corev1.LabelNodeExcludeBalancers] = label; ours {
			n.Annotations[nodestate.AnnotationUnbalanced] = "true"
		}
		c := cluster(kernel(), n)
		Expect(admin.Reset{}.Apply(ctx, c)).To(HaveLen(1))
		n = stored(ctx, c)
		Expect(n.Spec.Taints).To(ConsistOf(theirs))
		Expect(n.Annotations).To(BeEmpty())
		if stays {
			Expect(n.Labels).To(Equal(marks{corev1.LabelNodeExcludeBalancers: label}))
		} else {
			Expect(n.Labels).To(BeEmpty())
		}
	},
		Entry("with the operator's label", true, "true", false),
		Entry("with one that was there before", false, "true", true),
		Entry("with one that was edited since", true, "for good", true),
	)

	It("include a timeout, which status shows until a reset", func(ctx context.Context) {
		c := cluster(kernel(), node(false, nil, marks{recordKey: postponed(v1alpha1.ReasonDrainTimeout, "pod a/b stayed")}))
		Expect(admin.ReadStatus(ctx, c)).To(MatchRegexp(`Pending \(failed\) .*pod a/b stayed`))
		Expect(admin.Reset{}.Apply(ctx, c)).To(ConsistOf(HaveField("Actions", ConsistOf("let kernel try it again at once"))))
		Expect(admin.ReadStatus(ctx, c)).To(MatchRegexp(`Pending .*its turn`))
	})
})

var _ = It("withholds a gate's program, and what it has said", func() {
	n, rollout := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	n.SetAnnotations(marks{recordKey: postponed(v1alpha1.ReasonGateClosed, "closed"+decision.GateMessagePrefix+`no "https://u:hunter2@prometheus" \`)})
	rollout.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("NodeRollout"))
	Expect(unstructured.SetNestedStringSlice(rollout.Object, []string{"hunter2"}, "spec", "gate", "args")).To(Succeed())
	admin.Withhold([]*unstructured.Unstructured{n, rollout})
	Expect(rollout.MarshalJSON()).NotTo(ContainSubstring("hunter2"))
	Expect(nodestate.ReadRecord(node(false, nil, n.GetAnnotations()), "kernel")).To(HaveField("Postponed.Message", "closed"+decision.GateMessagePrefix+"withheld"))
})
