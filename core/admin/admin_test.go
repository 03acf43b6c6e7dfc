package admin_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/quorate-dev/quorate/core/admin"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

func TestAdmin(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "admin")
}

type marks = map[string]string

const (
	recordKey   = nodestate.AnnotationRecordPrefix + "kernel"
	revisionKey = nodestate.LabelRevisionPrefix + "kernel"
)

func cluster(objects ...client.Object) client.WithWatch {
	scheme := runtime.NewScheme()
	Expect(errors.Join(corev1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))).To(Succeed())
	return fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).
		WithIndex(&corev1.Pod{}, "spec.nodeName", func(o client.Object) []string { return []string{o.(*corev1.Pod).Spec.NodeName} }).
		Build()
}

func kernel() *v1alpha1.NodeRollout {
	return &v1alpha1.NodeRollout{
		ObjectMeta: metav1.ObjectMeta{Name: "kernel"},
		Status:     v1alpha1.NodeRolloutStatus{Phase: v1alpha1.PhaseProgressing, Revision: 2, Nodes: 1},
	}
}

func node(cordoned bool, labels, annotations marks) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "n1", Labels: labels, Annotations: annotations},
		Spec:       corev1.NodeSpec{Unschedulable: cordoned},
	}
}

func must(text string, err error) string {
	if err != nil {
		panic(err)
	}
	return text
}

func record(revision int64, skipped bool) string {
	return must(nodestate.Record{Revision: revision, Skipped: skipped, Content: nodestate.ContentOf(v1alpha1.Program{}, nil)}.Encode())
}

func held(work nodestate.Work) *corev1.Node {
	work.Rollout = "kernel"
	return node(true, marks{nodestate.LabelHeldBy: "kernel"},
		marks{nodestate.AnnotationWork: must(work.Encode()), nodestate.AnnotationCordonedBy: "kernel"})
}

func rebooting() *corev1.Node {
	return held(nodestate.Work{Stage: nodestate.StageInterrupting, Order: &nodestate.Order{
		Stage: v1alpha1.PodStageInterrupt, Pod: "kernel-x", StartDeadline: time.Unix(60, 0), Interrupt: nodestate.Interrupt{Reboot: true},
	}})
}

func stored(ctx context.Context, c client.Client) *corev1.Node {
	GinkgoHelper()
	n := &corev1.Node{}
	Expect(c.Get(ctx, client.ObjectKey{Name: "n1"}, n)).To(Succeed())
	return n
}

var _ = Describe("status", func() {
	DescribeTable("says where a node stands", func(ctx context.Context, n *corev1.Node, row string) {
		rollout := kernel()
		rollout.Spec.Soak = &metav1.Duration{Duration: time.Hour}
		status, err := admin.ReadStatus(ctx, cluster(rollout, n))
		Expect(status.String(), err).To(MatchRegexp(`\n  n1 +` + row + `\n$`))
	},
		Entry("untouched", node(false, nil, nil), `Pending +- +no +its turn`),
		Entry("behind", node(false, nil, marks{recordKey: record(1, false)}), `Pending +1 .*`),
		Entry("done", node(false, nil, marks{recordKey: record(2, false)}), `Updated +2 +no +-`),
		Entry("skipped", node(false, nil, marks{recordKey: record(2, true)}), `Skipped +2 .*skipIf.*`),
		Entry("excluded", node(false, marks{v1alpha1.LabelExclude: ""}, nil), `Excluded .*`),
		Entry("another's", node(false, marks{nodestate.LabelHeldBy: "driver"}, nil), `Pending .*held by rollout driver`),
		Entry("damaged", node(false, nil, marks{recordKey: "{"}), `Unreadable .*reset --node n1.*`),
		Entry("rebooting", rebooting(), `Interrupting +- +yes +the reboot, in pod kernel-x`),
		Entry("soaking", held(nodestate.Work{Stage: nodestate.StageSoaking, SoakStart: time.Unix(0, 0)}), `Soaking .*at 1970-01-01T01:00:00Z`),
		Entry("failed, in a pod's own words", held(nodestate.Work{
			Stage: nodestate.StageInstalling, Failure: nodestate.Cause{Reason: "InstallerFailed", Message: "a\n\x1b[2Jb"},
		}), `Installing \(failed\) +- +yes +a  \[2Jb`),
	)

	It("has words for the pace, and for a closed window", func(ctx context.Context) {
		rollout := kernel()
		rollout.Spec.Canary, rollout.Spec.TopologyKey, rollout.Spec.MaxFailures = 1, "zone", new(int32(2))
		rollout.Spec.Windows = []v1alpha1.Window{{Days: []v1alpha1.Day{"Sat"}, Start: "02:00", End: "04:00"}}
		rollout.Status.Conditions = []metav1.Condition{{Type: "Progressing", Reason: v1alpha1.ReasonOutsideWindow, Message: "opens soon"}}
		status, err := admin.ReadStatus(ctx, cluster(rollout, node(false, nil, nil)), "kernel")
		Expect(status.String(), err).To(ContainSubstring(
			"Pace: one zone at a time; 1 first as canary; stops at 2 failed; starts nodes Sat 02:00-04:00 UTC"))
		Expect(status.Rollouts[0].Nodes[0].Message).To(Equal("opens soon"))
	})

	DescribeTable("counts canaries as the operator does", func(ctx context.Context, finished nodestate.Record, taint, message string) {
		rollout := kernel()
		rollout.Spec.Canary, rollout.Spec.StartupTaints, rollout.Spec.RepeatInterval = 1, []string{"new"}, &metav1.Duration{Duration: 10 * time.Hour}
		finished.Revision, finished.Content = rollout.Status.Revision, nodestate.ContentOf(v1alpha1.Program{}, nil)
		first, waiting := node(false, nil, marks{recordKey: must(finished.Encode())}), node(false, nil, nil)
		first.Name, waiting.Spec.Taints = "n0", []corev1.Taint{{Key: taint}}
		status, err := admin.ReadStatus(ctx, cluster(rollout, first, waiting))
		Expect(status.Rollouts[0].Nodes[1].Message, err).To(Equal(message))
	},
		Entry("a node that has just finished", nodestate.Record{Finished: time.Now()}, "", "its turn"),
		Entry("a spare", nodestate.Record{Finished: time.Now(), Spare: true}, "", "its turn, after the canaries (0 of 1 updated)"),
		Entry("a node of an earlier round", nodestate.Record{Finished: time.Now().Add(-6 * time.Hour)}, "", "its turn, after the canaries (0 of 1 updated)"),
		Entry("for a node that may be a spare itself", nodestate.Record{Skipped: true}, "new", "its turn"),
	)

	It("does not take a skipped node for a canary", func(ctx context.Context) {
		rollout := kernel()
		rollout.Spec.Canary, rollout.Status.UpdatedNodes = 1, 1
		record, err := nodestate.Record{
			Revision: rollout.Status.Revision, Content: nodestate.ContentOf(rollout.Spec.Installer.Program, rollout.Spec.Config), Skipped: true,
		}.Encode()
		Expect(err).NotTo(HaveOccurred())
		skipped := node(false, nil, marks{recordKey: record})
		skipped.Name = "n0"
		status, err := admin.ReadStatus(ctx, cluster(rollout, skipped, node(false, nil, nil)), "kernel")
		Expect(status.String(), err).To(MatchRegexp(`n0 +Skipped .*\n +n1 +Pending .*after the canaries \(0 of 1 updated\)`))
	})

	It("is a versioned document even when empty", func(ctx context.Context) {
		status, err := admin.ReadStatus(ctx, cluster())
		Expect(err).NotTo(HaveOccurred())
		Expect(json.Marshal(status)).To(MatchJSON(`{"version": 1, "rollouts": []}`))
	})

	It("is shown again when it changes", func(ctx context.Context) {
		c := cluster(kernel(), node(false, nil, nil))
		ctx, stop := context.WithCancel(ctx)
		var messages []string
		Expect(admin.WatchStatus(ctx, c, func(s admin.Status) error {
			if messages = append(messages, s.Rollouts[0].Nodes[0].Message); len(messages) == 2 {
				stop()
			}
			_, err := admin.SetPaused(ctx, c, "kernel", true)
			return err
		})).To(Succeed())
		Expect(messages).To(Equal([]string{"its turn", "the rollout is paused"}))
	}, NodeTimeout(time.Minute))
})

var _ = Describe("archive", func() {
	It("archives a revision once, and points a rollout's name to it", func(ctx context.Context) {
		c := cluster(kernel(), &v1alpha1.NodeRolloutRevision{ObjectMeta: metav1.ObjectMeta{Name: "kernel-2"}})
		Expect(admin.Archive(ctx, c, "kernel")).Error().To(MatchError(ContainSubstring("its latest is kernel-2")))
		Expect(admin.Archive(ctx, c, "kernel-2")).To(BeTrue())
		Expect(admin.Archive(ctx, c, "kernel-2")).To(BeFalse())
	})
})

var _ = Describe("reset", func() {
	ofKernel := admin.Reset{Rollout: "kernel"}
	finished := func() *corev1.Node { return node(false, marks{revisionKey: "2"}, marks{recordKey: record(2, false)}) }
	asked := rebooting()
	asked.Annotations[nodestate.AnnotationReset] = "true"

	DescribeTable("leaves a node", func(ctx context.Context, reset admin.Reset, before, after *corev1.Node) {
		c := cluster(kernel(), before)
		untouched := stored(ctx, c)
		plan, err := reset.Plan(ctx, c)
		Expect(stored(ctx, c), err).To(Equal(untouched))
		Expect(reset.Apply(ctx, c)).To(Equal(plan))
		got := stored(ctx, c)
		Expect(node(got.Spec.Unschedulable, got.Labels, got.Annotations)).To(Equal(after))
	},
		Entry("uncordoned after a drain", ofKernel, held(nodestate.Work{Stage: nodestate.StageDraining}), node(false, nil, nil)),
		Entry("with an administrator's cordon", ofKernel, node(true, marks{nodestate.LabelHeldBy: "kernel"}, nil), node(true, nil, nil)),
		Entry("clean of malformed marks", ofKernel,
			node(true, nil, marks{nodestate.AnnotationWork: "{", recordKey: "[", nodestate.AnnotationCordonedBy: ""}), node(false, nil, nil)),
		Entry("clean of a lone label", ofKernel, node(false, marks{revisionKey: "2"}, nil), node(false, nil, nil)),
		Entry("clean of a rollout that is gone", admin.Reset{Rollout: "old"},
			node(false, nil, marks{nodestate.AnnotationRecordPrefix + "old": record(1, false)}), node(false, nil, nil)),
		Entry("with what it has installed", ofKernel, finished(), finished()),
		Entry("without it, if told to forget", admin.Reset{Nodes: []string{"n1"}, Forget: true}, finished(), node(false, nil, nil)),
		Entry("to another rollout", ofKernel,
			node(true, nil, marks{nodestate.AnnotationCordonedBy: "driver"}), node(true, nil, marks{nodestate.AnnotationCordonedBy: "driver"})),
		Entry("to the operator during a reboot", ofKernel, rebooting(), asked),
		Entry("free during a reboot, if forced", admin.Reset{Force: true}, rebooting(), node(false, nil, nil)),
	)

	It("looks again if the operator orders a reboot meanwhile", func(ctx context.Context) {
		first := true
		c := interceptor.NewClient(cluster(kernel(), held(nodestate.Work{Stage: nodestate.StageDraining})), interceptor.Funcs{
			Patch: func(ctx context.Context, c client.WithWatch, o client.Object, p client.Patch, _ ...client.PatchOption) error {
				if first {
					first = false
					Expect(c.Update(ctx, rebooting())).To(Succeed())
				}
				return c.Patch(ctx, o, p)
			},
		})
		Expect(ofKernel.Apply(ctx, c)).To(HaveLen(1))
		Expect(stored(ctx, c).Spec.Unschedulable).To(BeTrue())
	})

	It("ends a deletion only when forced", func(ctx context.Context) {
		rollout := kernel()
		rollout.Finalizers, rollout.DeletionTimestamp = []string{v1alpha1.Finalizer}, new(metav1.Now())
		c := cluster(rollout, finished())
		Expect(admin.Reset{}.Apply(ctx, c)).To(BeEmpty())
		Expect(admin.Reset{Force: true}.Apply(ctx, c)).To(HaveLen(2))
		Expect(c.Get(ctx, client.ObjectKeyFromObject(rollout), rollout)).To(MatchError(ContainSubstring("not found")))
	})

	It("refuses names that it cannot find", func(ctx context.Context) {
		c := cluster(kernel(), finished())
		Expect(admin.Reset{Rollout: "kernal"}.Apply(ctx, c)).Error().To(MatchError(ContainSubstring("no rollout kernal")))
		Expect(admin.Reset{Nodes: []string{"n2"}}.Apply(ctx, c)).Error().To(MatchError("there is no node n2"))
	})
})
