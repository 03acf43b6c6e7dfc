package scenarios_test

import (
	"context"
	"errors"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/requeue"
	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func customized(customize func(*core.Parts)) harness.Operator {
	op := coreOperator()
	op.Setup = func(ctx context.Context, mgr manager.Manager) error {
		return core.Setup(ctx, mgr, core.Options{Customize: customize})
	}
	return op
}

func createsInstaller(c *kube.Change) bool {
	return c.Old == nil && c.New.GetLabels()[v1alpha1.LabelStage] == v1alpha1.PodStageInstall
}

func warns(reason string) func(*kube.Change) bool {
	return func(c *kube.Change) bool {
		switch e := c.New.(type) {
		case *eventsv1.Event:
			return e.Type == corev1.EventTypeWarning && e.Reason == reason
		case *corev1.Event:
			return e.Type == corev1.EventTypeWarning && e.Reason == reason
		}
		return false
	}
}

var _ = Describe("on virtual time", func() {
	// answering has a precondition give these answers in turn, and then yes for ever.
	answering := func(answers ...error) (asked []time.Time, events []kube.Event) {
		s := fromLibrary("settled")
		s.Cluster.Nodes[0].Count, s.Expect = 1, nil
		events = play(customized(func(p *core.Parts) {
			asked = nil
			p.Precondition = func(context.Context, string) (bool, string, error) {
				if asked = append(asked, time.Now()); len(asked) > len(answers) {
					return true, "", nil
				}
				return false, "a backup is running", answers[len(asked)-1]
			}
		}), s)
		return asked, events
	}

	It("an unmet precondition makes no pod and a warning, and is asked again in 15 s", func() {
		asked, events := answering(nil, nil, nil)
		for i := range 3 {
			Expect(asked[i+1].Sub(asked[i])).To(BeNumerically("~", 15*time.Second, 200*time.Millisecond))
		}
		Expect(pick(events, createsInstaller)).To(ConsistOf(HaveField("At", BeTemporally(">", asked[3]))))
		Expect(pick(events, warns(v1alpha1.ReasonPreconditionNotMet))).To(ContainElement(HaveField("At", BeTemporally("~", asked[0], time.Second))))
	})

	It("a precondition's error fails the reconcile", func() {
		broken := errors.New("broken")
		asked, events := answering(broken)
		Expect(pick(events, func(e *kube.ReconcileEnd) bool { return errors.Is(e.Err, broken) })).To(HaveLen(1))
		Expect(pick(events, createsInstaller)).To(ConsistOf(HaveField("At", BeTemporally(">", asked[1]))))
	})

	It("the 30 s retry alone converges the ConfigMap", func() {
		s := fromLibrary("deferred-config")
		s.Timing.PodRun, s.Expect = 100*time.Second, nil
		s.Steps = slices.DeleteFunc(s.Steps, func(step scenario.Step) bool { return step.InformerLag != nil })
		// No pod event arrives, and nodes look again too late to be of help.
		op := customized(func(p *core.Parts) {
			p.Predicates.Pod = predicate.NewPredicateFuncs(func(client.Object) bool { return false })
			p.Requeue = slowNodes(p.Requeue, 3*time.Minute)
		})
		op.Invariants = slices.DeleteFunc(op.Invariants, func(i harness.Invariant) bool { return i.Name == "NoNeedlessWait" })
		events := play(op, s)

		finished := pick(events, func(c *kube.Change) bool {
			pod, ok := c.New.(*corev1.Pod)
			return ok && pod.Status.Phase == corev1.PodSucceeded
		})[0]
		written := pick(events, func(c *kube.Change) bool {
			cm, ok := c.New.(*corev1.ConfigMap)
			return ok && cm.Data["app.conf"] == "workers=8"
		})[0]
		Expect(written.At.Sub(finished.At)).To(And(BeNumerically(">", 0), BeNumerically("<=", 31*time.Second)))
		before := pick(events, func(e *kube.ReconcileEnd) bool { return e.ID < written.Reconcile })
		Expect(before[len(before)-1].Result.RequeueAfter).To(Equal(30 * time.Second))
		Expect(written.At.Sub(before[len(before)-1].At)).To(BeNumerically("~", 30*time.Second, 200*time.Millisecond))
	})

	It("a drain times out on the second, with a warning, and evicts nothing more", func() {
		events := play(coreOperator(), fromLibrary("drain-timeout"))
		evictions := pick(events, func(c *kube.Call) bool { return c.Request.Subresource == "eviction" })
		warning := pick(events, warns(v1alpha1.ReasonDrainTimeout))[0]
		Expect(warning.At.Sub(evictions[0].At)).To(BeNumerically("~", time.Minute, time.Second))
		Expect(evictions[len(evictions)-1].At).To(BeTemporally("<", warning.At))
	})

	It("an invalid spec is not retried", func() {
		events := play(coreOperator(), fromLibrary("invalid-spec"))
		failures := pick(events, func(e *kube.ReconcileEnd) bool { return e.Err != nil })
		Expect(failures).To(HaveEach(HaveField("At", BeTemporally("~", events[0].When().At, 5*time.Second))))
	})
})

// slowNodes leaves the short polls alone, without which no pod would get its permit.
func slowNodes(policy requeue.Policy, wait time.Duration) requeue.Policy {
	return func(o requeue.Outcome) (reconcile.Result, error) {
		if o.Node != "" && o.After >= 30*time.Second {
			o.After = wait
		}
		return policy(o)
	}
}
