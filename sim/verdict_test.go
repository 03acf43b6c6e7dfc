package sim_test

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("A run has no verdict", func() {
	It("after a call that is not modelled, even if the operator ignores the error", func() {
		_, err := simulate(sim.Config{}, once(func(ctx context.Context, mgr ctrl.Manager) error {
			account := &corev1.ServiceAccount{ObjectMeta: configMap("robot").ObjectMeta}
			_ = mgr.GetClient().Create(ctx, account)
			_ = mgr.GetClient().SubResource("badge").Create(ctx, account, &authenticationv1.TokenRequest{})
			return nil
		}), poke)
		Expect(err).To(And(Satisfy(kube.IsNotModelled), MatchError(ContainSubstring("create ServiceAccount default/robot (badge)"))))
	})

	It("after a network call", func() {
		_, err := simulate(sim.Config{}, once(func(context.Context, ctrl.Manager) error {
			response, err := http.Get("http://127.0.0.1:1/health")
			if err == nil {
				err = response.Body.Close()
			}
			return err
		}), poke)
		Expect(err).To(MatchError(ContainSubstring("the network call GET http://127.0.0.1:1/health")))
	})

	It("when Setup fails", func() {
		_, err := simulate(sim.Config{}, func(context.Context, ctrl.Manager) error { return errors.New("no licence") }, poke)
		Expect(err).To(MatchError(ContainSubstring("Setup: no licence")))
	})

	It("when a watched kind is not installed", func() {
		_, err := simulate(sim.Config{}, func(_ context.Context, mgr ctrl.Manager) error {
			widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.test/v1", "kind": "Widget"}}
			return ctrl.NewControllerManagedBy(mgr).For(widget).Complete(reconcile.Func(idle))
		}, poke)
		Expect(err).To(MatchError(And(ContainSubstring("Widget"), ContainSubstring("CRDs"))))
	})

	Context("when a lock is held across an API call", func() {
		locking := func(_ context.Context, mgr ctrl.Manager) error {
			var inventory sync.Mutex
			return withOptions(controller.Options{MaxConcurrentReconciles: 2}, func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
				inventory.Lock()
				defer inventory.Unlock()
				return ctrl.Result{}, mgr.GetClient().Create(ctx, secret(req.Name))
			})(context.Background(), mgr)
		}
		var secrets []string
		contend := func(w world) {
			w.Stop()
			w.create("a")
			w.create("b")
			w.Start(0)
			w.wait(time.Minute)
			secrets = w.names("Secret")
		}

		It("names the lock, and can go on inline", func() {
			_, err := simulate(sim.Config{}, locking, contend)
			Expect(err).To(And(Satisfy(sim.IsLockHeld), MatchError(And(
				ContainSubstring("sync.Mutex at `inventory.Lock()`"), ContainSubstring("verdict_test.go:"), ContainSubstring("across the API call at `return ctrl.Result{}, mgr.GetClient().Create")))))

			noErrors(mustSimulate(sim.Config{Inline: true}, locking, contend))
			Expect(secrets).To(Equal([]string{"a", "b"}))
		})
	})

	It("once its context is cancelled", func() {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		err := sim.Run(ctx, sim.Config{Catalog: builtIn(), NoModels: true}, func(c sim.Cluster) error {
			var tick func()
			tick = func() { c.After(time.Millisecond, tick) }
			tick()
			return c.RunUntil(c.Now().AddDate(200, 0, 0), nil)
		})
		Expect(err).To(MatchError(context.Canceled))
	})
})

var _ = It("keeps its verdict when the operator leaves a goroutine blocked", func() {
	noErrors(mustSimulate(sim.Config{}, once(func(context.Context, ctrl.Manager) error {
		go func() { <-make(chan struct{}) }()
		return nil
	}), poke))
})
