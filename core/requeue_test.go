package core_test

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/requeue"
	"github.com/quorate-dev/quorate/core/status"
)

// delayAfter is the rate limiter's answer to the last of so many failures.
func delayAfter(failures int, left time.Duration) (delay time.Duration) {
	limiter := requeue.NewRateLimiter(func(reconcile.Request) time.Duration { return left })
	for range failures {
		delay = limiter.When(reconcile.Request{})
	}
	return delay
}

var _ = Describe("requeueing", func() {
	DescribeTable("wakes at the first thing that is due",
		func(o requeue.Outcome, want time.Duration) {
			Expect(requeue.Default(o)).To(Equal(reconcile.Result{RequeueAfter: want}))
		},
		Entry("an idle rollout", requeue.Outcome{}, 10*time.Minute),
		Entry("a deferred write", requeue.Outcome{ConfigDeferred: true}, 30*time.Second),
		Entry("a deadline before the retry", requeue.Outcome{ConfigDeferred: true, After: time.Second}, time.Second),
		Entry("a distant deadline", requeue.Outcome{After: time.Hour}, 10*time.Minute),
		Entry("a rollout that is gone", requeue.Outcome{Gone: true}, time.Duration(0)),
		Entry("a node that was given back", requeue.Outcome{Node: "n"}, time.Duration(0)),
	)

	DescribeTable("asks less often about nodes that have long been refused",
		func(refusedFor, want time.Duration) { Expect(requeue.AfterRefusals(refusedFor)).To(Equal(want)) },
		Entry("at first", time.Duration(0), 15*time.Second),
		Entry("after an hour", time.Hour, 15*time.Second),
		Entry("after four", 4*time.Hour, time.Minute),
		Entry("after a week", 168*time.Hour, 2*time.Minute),
	)

	It("returns an error, for the backoff", func() {
		broken := errors.New("broken")
		_, err := requeue.Default(requeue.Outcome{Err: broken, After: time.Hour})
		Expect(err).To(MatchError(broken))
	})

	DescribeTable("caps the backoff at the time left",
		func(failures int, left, want time.Duration) { Expect(delayAfter(failures, left)).To(Equal(want)) },
		Entry("no deadline", 5, time.Duration(0), 4*time.Second),
		Entry("a distant one", 5, time.Hour, 4*time.Second),
		Entry("a near one", 5, time.Second, time.Second),
		Entry("one that has passed", 5, -time.Second, 4*time.Second),
		Entry("very many failures", 500, time.Duration(0), 30*time.Second),
	)

	It("never sleeps past a deadline, never spins, and otherwise leaves the backoff alone", func() {
		rapid.Check(GinkgoT(), func(t *rapid.T) {
			failures := rapid.IntRange(1, 100).Draw(t, "failures")
			left := time.Duration(rapid.Int64Range(-1e11, 1e11).Draw(t, "left"))
			g, delay, free := NewWithT(t), delayAfter(failures, left), delayAfter(failures, 0)
			g.Expect(delay).To(BeNumerically(">", 0))
			if left > 0 && left < free {
				g.Expect(delay).To(Equal(left))
			} else {
				g.Expect(delay).To(Equal(free))
			}
		})
	})
})

var _ = Describe("a status write", func() {
	var c client.Client
	var before *v1alpha1.Quorum
	BeforeEach(func(ctx context.Context) {
		before = newQuorum(3)
		c = fakeClient(before).WithStatusSubresource(before).Build()
		Expect(c.Get(ctx, client.ObjectKeyFromObject(before), before)).To(Succeed())
	})

	It("is not made when nothing changed", func(ctx context.Context) {
		Expect(c.Delete(ctx, before.DeepCopy())).To(Succeed())
		Expect(status.Patch(c)(ctx, before, before.DeepCopy())).To(Succeed())
	})

	It("removes a field that was emptied, and keeps one that was not touched", func(ctx context.Context) {
		first := before.DeepCopy()
		first.Status.Members, first.Status.DegradedNodes = 3, []string{"n"}
		Expect(status.Patch(c)(ctx, before, first)).To(Succeed())
		second := first.DeepCopy()
		second.Status.DegradedNodes = nil
		Expect(status.Patch(c)(ctx, first, second)).To(Succeed())
		var stored v1alpha1.Quorum
		Expect(c.Get(ctx, client.ObjectKeyFromObject(before), &stored)).To(Succeed())
		Expect(stored.Status).To(Equal(v1alpha1.QuorumStatus{Members: 3}))
	})

	It("fails, and says so, if the object changed since it was read", func(ctx context.Context) {
		first, second := before.DeepCopy(), before.DeepCopy()
		first.Status.Members, second.Status.Members = 1, 2
		Expect(status.Patch(c)(ctx, before, first)).To(Succeed())
		Expect(status.Patch(c)(ctx, before, second)).To(MatchError(apierrors.IsConflict, "IsConflict"))
	})
})
