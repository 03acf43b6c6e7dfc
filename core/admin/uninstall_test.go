package admin_test

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/quorate-dev/quorate/core/admin"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
)

var _ = Describe("uninstall", func() {
	patient := admin.Uninstall{Namespace: v1alpha1.DefaultNamespace, Timeout: time.Minute, Poll: time.Millisecond}
	finalized := func() *v1alpha1.NodeRollout {
		rollout := kernel()
		rollout.Finalizers = []string{v1alpha1.Finalizer}
		return rollout
	}
	// atLook calls meddle before each list of rollouts, with its number. Its error is the list's.
	atLook := func(c client.WithWatch, meddle func(int) error) client.Client {
		looks := 0
		return interceptor.NewClient(c, interceptor.Funcs{
			List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
				if _, ok := list.(*v1alpha1.NodeRolloutList); ok {
					looks++
					if err := meddle(looks); err != nil {
						return err
					}
				}
				return c.List(ctx, list, opts...)
			},
		})
	}

	It("waits for the operator through an outage, and then removes what is left", func(ctx context.Context) {
		c := cluster(finalized(), rebooting())
		changes, err := patient.Apply(ctx, atLook(c, func(look int) error {
			switch look {
			case 1, 4:
				return errors.New("connection refused")
			case 6:
				Expect(stored(ctx, c).Spec.Unschedulable).To(BeTrue())
				rollout := kernel()
				Expect(c.Get(ctx, client.ObjectKeyFromObject(rollout), rollout)).To(Succeed())
				rollout.Finalizers = nil
				Expect(c.Update(ctx, rollout)).To(Succeed())
			}
			return nil
		}))
		Expect(changes, err).To(ConsistOf(HaveField("Object", "node/n1")))
		Expect(stored(ctx, c)).To(And(HaveField("Spec.Unschedulable", false), HaveField("Labels", BeEmpty()), HaveField("Annotations", BeEmpty())))
	})

	It("fails, and takes neither the node nor the finalizer, if the operator does not finish", func(ctx context.Context) {
		c, rollout := cluster(finalized(), rebooting()), kernel()
		before := stored(ctx, c)
		_, err := admin.Uninstall{Timeout: 10 * time.Millisecond, Poll: time.Millisecond}.Apply(ctx, c)
		Expect(err).To(MatchError(And(ContainSubstring("still being deleted: kernel"), ContainSubstring("node n1 is still held by rollout kernel"))))
		Expect(stored(ctx, c)).To(Equal(before))
		Expect(c.Get(ctx, client.ObjectKeyFromObject(rollout), rollout)).To(Succeed())
		Expect(rollout.Finalizers).To(ConsistOf(v1alpha1.Finalizer))
	})

	DescribeTable("fails if a rollout is created meanwhile", func(ctx context.Context, when int) {
		c := cluster(kernel())
		_, err := patient.Apply(ctx, atLook(c, func(look int) error {
			if look == when {
				return c.Create(ctx, kernel())
			}
			return nil
		}))
		Expect(err).To(MatchError(ContainSubstring("rollout kernel was created during the uninstall")))
	}, Entry("while it waits", 2), Entry("while it resets", 3))

	It("stops waiting when it is told to end", func(ctx context.Context) {
		ended, end := context.WithCancel(ctx)
		end()
		c := cluster(finalized(), rebooting())
		_, err := patient.Apply(ended, c)
		Expect(err).To(MatchError(context.Canceled))
		Expect(nodestate.Held(stored(ctx, c))).To(BeTrue())
	})
})
