package core_test

import (
	"fmt"
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/internal/fleet"
	"github.com/quorate-dev/quorate/core/nodestate"
)

var _ = Describe("what is stored on a node", func() {
	DescribeTable("is refused when malformed",
		func(text string) {
			_, err := nodestate.ParseWork(text)
			Expect(err).To(And(HaveOccurred(), Not(MatchError(nodestate.ErrNewer))))
		},
		Entry(nil, ``),
		Entry(nil, `null`),
		Entry(nil, `{"rollout":"a"}`),
		Entry(nil, `{"v":1,"rollout":"a/b"}`),
		Entry(nil, `{"v":1,"rollout":"a","order":{}}`),
	)

	It("is told from damage when a later release wrote it, whatever its fields", func() {
		_, err := nodestate.ParseWork(`{"v":2,"rollout":{"name":"a"}}`)
		Expect(err).To(MatchError(nodestate.ErrNewer))
	})

	DescribeTable("keeps autoscalers away during a hold, and then leaves their annotations as they were",
		func(before map[string]string) {
			node := newNode("n", func(n *corev1.Node) { maps.Copy(n.Annotations, before) })
			for key, value := range nodestate.BlockScaleDown(node) {
				node.Annotations[key] = *value
			}
			Expect(node.Annotations).To(HaveKeyWithValue("cluster-autoscaler.kubernetes.io/scale-down-disabled", "true"))
			Expect(node.Annotations).To(HaveKeyWithValue("karpenter.sh/do-not-disrupt", "true"))
			Expect(nodestate.BlockScaleDown(node)).To(BeEmpty())
			nodestate.ForceRelease(node)
			Expect(node.Annotations).To(Equal(before))
		},
		Entry("with none", map[string]string{}),
		Entry("with one set", map[string]string{"karpenter.sh/do-not-disrupt": "true"}),
		Entry("with one turned off", map[string]string{"cluster-autoscaler.kubernetes.io/scale-down-disabled": "false"}),
	)

	held := func(n *corev1.Node) {
		n.Spec.Unschedulable = true
		n.Annotations[nodestate.AnnotationWork], n.Annotations[nodestate.AnnotationCordonedBy] = "{", "kernel"
	}

	It("is released with its cordon, however damaged", func() {
		node := newNode("n", held)
		Expect(nodestate.Release(node, false)).To(BeTrue())
		Expect(node).To(Equal(newNode("n")))
	})

	It("is released without someone else's cordon", func() {
		node := newNode("n", held)
		delete(node.Annotations, nodestate.AnnotationCordonedBy)
		Expect(nodestate.Release(node, false)).To(BeTrue())
		Expect(node.Spec.Unschedulable).To(BeTrue())
	})

	It("is left to the operator while an interrupt is ordered", func() {
		node := newNode("n", held)
		setWork(node, nodestate.Work{Order: &nodestate.Order{Stage: v1alpha1.PodStageInterrupt, Pod: "p", StartDeadline: epoch()}})
		Expect(nodestate.Release(node, false)).To(BeFalse())
		Expect(node.Spec.Unschedulable).To(BeTrue())
		Expect(node.Annotations).To(HaveKey(nodestate.AnnotationReset))
	})

	It("is found by a label alone", func() {
		node := newNode("n", func(n *corev1.Node) { n.Labels[nodestate.LabelRevisionPrefix+"old"] = "1" })
		Expect(nodestate.Rollouts(node)).To(Equal([]string{"old"}))
	})
})

var _ = Describe("the index of the fleet", func() {
	scope := fleet.Scope{Rollout: "r", Selector: labels.Everything(), Spec: &v1alpha1.NodeRolloutSpec{TopologyKey: "zone"}, Target: decision.Target{Revision: 2}}

	It("keeps a view equal to one that is built afresh", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			g, index := NewWithT(t), fleet.NewIndex()
			kept := index.Watch(scope)
			for version := range rapid.IntRange(0, 40).Draw(t, "changes") {
				node := newNode(fmt.Sprint("n", rapid.IntRange(0, 7).Draw(t, "node")))
				node.ResourceVersion, node.Labels["zone"] = fmt.Sprint(version+1), rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "zone")
				record, err := nodestate.Record{
					Revision: rapid.Int64Range(0, 2).Draw(t, "revision"), Unfinished: rapid.Bool().Draw(t, "unfinished"), Skipped: rapid.Bool().Draw(t, "skipped"),
				}.Encode()
				g.Expect(err).NotTo(HaveOccurred())
				node.Annotations[nodestate.AnnotationRecordPrefix+"r"] = record
				if index.Observe(node); rapid.IntRange(0, 5).Draw(t, "fate") == 0 {
					index.Remove(node.Name)
				}
			}
			fresh, urgent := index.Watch(scope), []string{"n3", "n5"}
			g.Expect([]int{kept.Nodes(), kept.Updated(), kept.Skipped}).To(Equal([]int{fresh.Nodes(), fresh.Updated(), fresh.Skipped}))
			candidates := slices.Collect(kept.Candidates(urgent))
			g.Expect(candidates).To(Equal(slices.Collect(fresh.Candidates(urgent))))
			g.Expect(candidates).To(HaveLen(kept.Nodes() - kept.Updated()))
		})
	})

	It("puts the nodes that missed a round first", func() {
		index := fleet.NewIndex()
		for name, record := range map[string]string{"a": `{"v":1,"revision":1}`, "b": `{"v":1}`} {
			index.Observe(newNode(name, func(n *corev1.Node) { n.Annotations[nodestate.AnnotationRecordPrefix+"r"] = record }))
		}
		Expect(slices.Collect(index.Watch(scope).Candidates(nil))).To(HaveExactElements(HaveField("Name", "b"), HaveField("Name", "a")))
	})

	It("does not go back to an older version of a node", func() {
		index := fleet.NewIndex()
		index.Observe(newNode("n", func(n *corev1.Node) { n.ResourceVersion = "10" }))
		index.Observe(newNode("n", func(n *corev1.Node) { n.ResourceVersion, n.Status.Conditions = "9", nil }))
		Expect(index.Get("n").Ready).To(BeTrue())
	})
})
