package core_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/core/precondition"
)

// ensemble is a quorum of three on the nodes n0 to n2, and the bystander n3.
type ensemble struct {
	quorum *v1alpha1.Quorum
	nodes  []*corev1.Node
	pods   []*corev1.Pod
	leases []*coordinationv1.Lease
}

func newEnsemble() *ensemble {
	e := &ensemble{quorum: newQuorum(3)}
	for i := range 4 {
		e.nodes = append(e.nodes, newNode(fmt.Sprint("n", i)))
		e.leases = append(e.leases, newLease(fmt.Sprint("n", i), time.Now().Add(time.Hour)))
		e.pods = append(e.pods, newPod(fmt.Sprint("zk-", i), fmt.Sprint("n", i)))
	}
	e.pods = e.pods[:3]
	return e
}

func (e *ensemble) objects() []client.Object {
	objects := []client.Object{e.quorum}
	for _, n := range e.nodes {
		objects = append(objects, n)
	}
	for _, p := range e.pods {
		objects = append(objects, p)
	}
	for _, l := range e.leases {
		objects = append(objects, l)
	}
	return objects
}

func newLease(node string, renewed time.Time) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: node},
		Spec:       coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(renewed))},
	}
}

func taint(node *corev1.Node, key string) {
	node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
}

func setWork(node *corev1.Node, work nodestate.Work) {
	work.Rollout = "kernel"
	encoded, err := work.Encode()
	Expect(err).NotTo(HaveOccurred())
	node.Annotations[nodestate.AnnotationWork] = encoded
}

var _ = Describe("the quorum check", func() {
	const safe = ""
	staticOnN0 := []v1alpha1.StaticMember{{Pod: "zk-0", Node: "n0"}}

	DescribeTable("of a node",
		func(ctx context.Context, node, objection string, edit func(*ensemble)) {
			e := newEnsemble()
			edit(e)
			ok, reason, err := precondition.Quorum(fakeClient(e.objects()...).Build())(ctx, node)
			Expect(err).NotTo(HaveOccurred())
			Expect(ok).To(Equal(objection == safe), reason)
			Expect(reason).To(ContainSubstring(objection))
		},
		Entry("in a whole quorum", "n0", safe, func(*ensemble) {}),
		Entry("that is itself cordoned", "n0", safe, func(e *ensemble) { e.nodes[0].Spec.Unschedulable = true }),
		Entry("with an unready peer", "n0", "zk-1 is not ready", func(e *ensemble) { unready(e.pods[1]) }),
		Entry("with a cordoned peer", "n0", "n1, which is cordoned", func(e *ensemble) { e.nodes[1].Spec.Unschedulable = true }),
		Entry("with a peer that is not Ready", "n0", "n1, which is not Ready", func(e *ensemble) { e.nodes[1].Status.Conditions = nil }),
		Entry("with a peer that has gone silent", "n0", "missed its heartbeats", func(e *ensemble) { e.leases[1] = newLease("n1", time.Now().Add(-time.Minute)) }),
		Entry("with a peer that has no Lease", "n0", "n2, which has no Lease", func(e *ensemble) { e.leases = e.leases[:2] }),
		Entry("with a peer that the autoscaler is removing", "n0", "tainted for removal", func(e *ensemble) { taint(e.nodes[1], "ToBeDeletedByClusterAutoscaler") }),
		Entry("with a peer that Karpenter is removing", "n0", "tainted for removal", func(e *ensemble) { taint(e.nodes[1], "karpenter.sh/disrupted") }),
		Entry("with a peer that the autoscaler only has its eye on", "n0", safe, func(e *ensemble) { taint(e.nodes[1], "DeletionCandidateOfClusterAutoscaler") }),
		Entry("with a peer that a later release holds", "n0", "being worked on", func(e *ensemble) { e.nodes[1].Annotations[nodestate.AnnotationWork] = `{"v":2}` }),
		Entry("whose member is down, like that of a cordoned peer", "n0", "zk-1 is being disturbed", func(e *ensemble) {
			unready(e.pods[0])
			e.nodes[1].Spec.Unschedulable = true
		}),
		Entry("whose member is down, while another is being drained", "n0", "zk-1 is being disturbed", func(e *ensemble) {
			unready(e.pods[0])
			e.pods[1].Spec.NodeName, e.nodes[1].Labels[nodestate.LabelHeldBy] = "", "kernel"
			setWork(e.nodes[1], nodestate.Work{Cordoned: true, Members: []nodestate.Member{{Namespace: "data", Quorum: "zk", Pod: "zk-1"}}})
		}),
		Entry("with a peer that is gone", "n0", "n2, which is gone", func(e *ensemble) { e.nodes = e.nodes[:2] }),
		Entry("with a peer that awaits a machine config", "n0", "machine-config", func(e *ensemble) {
			e.nodes[1].Annotations["machineconfiguration.openshift.io/desiredConfig"] = "next"
		}),
		Entry("with a peer that was uncordoned in mid-work", "n0", "being worked on", func(e *ensemble) { setWork(e.nodes[1], nodestate.Work{Cordoned: true}) }),
		Entry("with a peer whose readiness predates its restart", "n0", "since its restart", func(e *ensemble) {
			setWork(e.nodes[1], nodestate.Work{Members: []nodestate.Member{{Namespace: "data", Pod: "zk-1", ReadinessChanged: epoch(), Restarted: true}}})
		}),
		Entry("that hosts two members", "n0", "would be left with 1", func(e *ensemble) { e.pods[1].Spec.NodeName = "n0" }),
		Entry("whose member is down, like the others", "n0", safe, func(e *ensemble) { unready(e.pods[0]); unready(e.pods[1]) }),
		Entry("that hosts no member of a broken quorum", "n3", safe, func(e *ensemble) { unready(e.pods[0]); unready(e.pods[1]) }),
		Entry("under maxUnavailable 0", "n0", "needs 3", func(e *ensemble) { e.quorum.Spec.MaxUnavailable = new(int32(0)) }),
		Entry("under maxUnavailable 2", "n0", safe, func(e *ensemble) { e.quorum.Spec.MaxUnavailable = new(int32(2)); unready(e.pods[1]) }),
		Entry("when more members are declared than found", "n0", "matches only 3", func(e *ensemble) {
			e.quorum.Spec.Members, e.quorum.Spec.MaxUnavailable = 4, new(int32(3))
		}),
		Entry("that could host what the selector misses", "n3", "matches only 0", func(e *ensemble) { e.quorum.Spec.Selector.MatchLabels["app"] = "typo" }),
		Entry("whose static member is missing", "n0", safe, func(e *ensemble) { e.pods, e.quorum.Status.StaticMembers = nil, staticOnN0 }),
		Entry("whose static member has only lost its labels", "n0", "matches only 1", func(e *ensemble) {
			e.pods[0].Labels, e.pods[1].Labels, e.quorum.Status.StaticMembers = nil, nil, staticOnN0
		}),
		Entry("under a selector that is invalid", "n3", "invalid selector", func(e *ensemble) { e.quorum.Spec.Selector.MatchLabels["a b"] = "c" }),
	)

	It("fails when it cannot read, and All passes that on", func(ctx context.Context) {
		broken := errors.New("broken")
		reader := fakeClient().WithInterceptorFuncs(interceptor.Funcs{
			List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return broken },
		}).Build()
		ok, _, err := precondition.All(nil, precondition.Quorum(reader))(ctx, "n0")
		Expect(err).To(MatchError(broken))
		Expect(ok).To(BeFalse())
	})
})
