package sim_test

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("A fault", func() {
	var seen []string
	BeforeEach(func() { seen = nil })

	threeValues := func(w world) {
		for _, v := range []string{"1", "2", "3"} {
			w.set("a", v)
			w.wait(time.Second)
		}
	}

	It("of lag delivers each state late, and marks the stale reads", func() {
		var tookEffect bool
		var before int
		events := mustSimulate(sim.Config{Detailed: true}, valueSeen(&seen), func(w world) {
			w.create("a")
			w.wait(time.Second)
			w.Lag(kube.ConfigMapKind, 20*time.Second, func() { tookEffect = true })
			threeValues(w)
			w.wait(16 * time.Second)
			before = len(seen)
			w.wait(time.Minute)
		})
		Expect(before).To(Equal(1))
		Expect(seen).To(Equal([]string{"", "1", "2", "3"}))
		Expect(tookEffect).To(BeTrue())
		Expect(all[*kube.CacheRead](events)).To(HaveExactElements(
			HaveField("Stale", BeEmpty()),
			HaveField("Stale", ConsistOf(And(HaveField("Seen.Data", HaveKeyWithValue("v", "1")), HaveField("True.Data", HaveKeyWithValue("v", "3"))))),
			HaveField("Stale", HaveLen(1)),
			HaveField("Stale", BeEmpty())))
	})

	It("on another kind has no effect", func() {
		var tookEffect bool
		mustSimulate(sim.Config{}, valueSeen(&seen), func(w world) {
			w.Lag(kube.PodKind, time.Hour, func() { tookEffect = true })
			poke(w)
		})
		Expect(seen).To(HaveLen(1))
		Expect(tookEffect).To(BeFalse())
	})

	It("that breaks a watch hides the states in between", func() {
		mustSimulate(sim.Config{}, valueSeen(&seen), func(w world) {
			w.create("a")
			w.create("b")
			w.wait(time.Second)
			seen = nil
			heal := w.BreakWatch(kube.ConfigMapKind, func() {})
			threeValues(w)
			w.remove("b")
			w.create("fleeting")
			w.remove("fleeting")
			heal()
			w.wait(time.Minute)
		})
		Expect(seen).To(Equal([]string{"3", "gone"}))
	})

	It("that breaks a watch wakes it for unchanged objects too", func() {
		mustSimulate(sim.Config{}, valueSeen(&seen), func(w world) {
			w.create("a")
			w.wait(time.Second)
			heal := w.BreakWatch(kube.ConfigMapKind, func() {})
			w.create("fleeting")
			w.remove("fleeting")
			heal()
			w.wait(time.Minute)
		})
		Expect(seen).To(HaveLen(2))
	})

	It("restarts the controller on an older view, which then catches up", func() {
		mustSimulate(sim.Config{KeepHistory: true}, valueSeen(&seen), func(w world) {
			w.create("a")
			threeValues(w)
			w.Stop()
			seen = nil
			w.Start(2500 * time.Millisecond)
			w.wait(time.Minute)
		})
		Expect(seen[0]).To(Equal("1"))
		Expect(seen[len(seen)-1]).To(Equal("3"))
	})

	twoWrites := func(errs *[]error) setupFunc {
		return once(func(ctx context.Context, mgr ctrl.Manager) error {
			*errs = append(*errs, mgr.GetClient().Create(ctx, secret("first")), mgr.GetClient().Create(ctx, secret("second")))
			return nil
		})
	}

	It("crashes it between two writes of one reconcile, and voids the second", func() {
		var errs []error
		var secrets []string
		mustSimulate(sim.Config{}, twoWrites(&errs), func(w world) {
			w.create("a")
			_ = w.RunUntil(w.Now().Add(time.Minute), func() bool { return len(w.names("Secret")) > 0 })
			w.Stop()
			w.wait(time.Minute)
			secrets = w.names("Secret")
		})
		Expect(secrets).To(Equal([]string{"first"}))
		Expect(errs[1]).To(MatchError(context.Canceled))
	})

	It("that crashes it in a reconcile does not attribute the next process's logs and Events to that reconcile", func() {
		var starts int
		setup := func(ctx context.Context, mgr ctrl.Manager) error {
			if starts++; starts == 1 {
				return once(func(ctx context.Context, _ ctrl.Manager) error {
					<-ctx.Done()
					return nil
				})(ctx, mgr)
			}
			mgr.GetLogger().Info("restarted")
			mgr.GetEventRecorder("test").Eventf(configMap("a"), nil, "Normal", "Restarted", "Start", "restarted")
			return nil
		}
		events := mustSimulate(sim.Config{Detailed: true}, setup, func(w world) {
			poke(w)
			w.Stop()
			w.Start(0)
			w.wait(time.Minute)
		})
		Expect(all[*kube.ReconcileStart](events)).To(HaveLen(1))
		Expect(all[*kube.Log](events)).To(ContainElement(And(HaveField("Message", "restarted"), HaveField("Reconcile", BeZero()))))
		Expect(all[*kube.Change](events)).To(ContainElement(And(HaveField("Key.Kind.Kind", "Event"), HaveField("Reconcile", BeZero()))))
	})

	DescribeTable("at the gate answers in the server's place",
		func(lost bool, want []string) {
			var errs []error
			var secrets []string
			events := mustSimulate(sim.Config{}, twoWrites(&errs), func(w world) {
				w.Intercept(func(r *kube.Request) (i kube.Injection) {
					if r.Name == "first" {
						i = kube.Injection{Err: errors.New("injected"), LostReply: lost}
					}
					return i
				})
				poke(w)
				secrets = w.names("Secret")
			})
			Expect(secrets).To(Equal(want))
			Expect(errs).To(HaveExactElements(MatchError("injected"), BeNil()))
			Expect(all[*kube.Call](events)[0]).To(And(HaveField("Committed", lost), HaveField("LostReply", lost), HaveField("Injected", true)))
		},
		Entry("with an error", false, []string{"second"}),
		Entry("with a lost reply", true, []string{"first", "second"}),
	)

	It("that asks for a retry is retried, as by client-go", func() {
		var errs []error
		events := mustSimulate(sim.Config{}, twoWrites(&errs), func(w world) {
			var heal func()
			heal = w.Intercept(func(*kube.Request) kube.Injection {
				heal()
				return kube.Injection{Err: apierrors.NewTooManyRequests("later", 10)}
			})
			poke(w)
		})
		Expect(errs).To(HaveExactElements(BeNil(), BeNil()))
		calls := all[*kube.Call](events)
		Expect(calls[1].At.Sub(calls[0].At).Round(time.Second)).To(Equal(10 * time.Second))
	})
})
