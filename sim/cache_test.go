package sim_test

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("As with client-go and a real server,", func() {
	It("a relist replaces the whole cache before any handler runs", func() {
		var seen []string
		mustSimulate(sim.Config{}, func(ctx context.Context, mgr ctrl.Manager) error {
			informer, err := mgr.GetCache().GetInformer(ctx, &corev1.ConfigMap{})
			if err != nil {
				return err
			}
			_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(any) {
				var all corev1.ConfigMapList
				_ = mgr.GetCache().List(ctx, &all)
				for _, cm := range all.Items {
					seen = append(seen, cm.Name)
				}
			}})
			return err
		}, func(w world) {
			w.create("a")
			w.create("b")
			w.wait(time.Second)
			heal := w.BreakWatch(kube.ConfigMapKind, func() {})
			w.remove("a")
			w.remove("b")
			w.create("c")
			heal()
			w.wait(time.Second)
		})
		Expect(seen).To(Equal([]string{"c", "c"}))
	})

	DescribeTable("a read while watches lag misses a new object only at resourceVersion 0", func(version string, want int) {
		var found []int
		noErrors(mustSimulate(sim.Config{}, once(func(ctx context.Context, mgr ctrl.Manager) error {
			if err := mgr.GetClient().Create(ctx, secret("new")); err != nil {
				return err
			}
			time.Sleep(time.Second)
			var direct corev1.SecretList
			if err := mgr.GetAPIReader().List(ctx, &direct, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}}); err != nil {
				return err
			}
			secrets := kubernetes.NewForConfigOrDie(mgr.GetConfig()).CoreV1().Secrets("default")
			overHTTP, err := secrets.List(ctx, metav1.ListOptions{ResourceVersion: version})
			if err != nil {
				return err
			}
			found = append(found, len(direct.Items), len(overHTTP.Items), 0)
			if _, err = secrets.Get(ctx, "new", metav1.GetOptions{ResourceVersion: version}); err == nil {
				found[2] = 1
			}
			return client.IgnoreNotFound(err)
		}), func(w world) {
			w.Lag(kube.SecretKind, 10*time.Second, func() {})
			poke(w)
		}))
		Expect(found).To(Equal([]int{want, want, want}))
	},
		Entry("at 0", "0", 0),
		Entry("with none", "", 1),
	)

	It("the newer recorder loses an Event whose note is too long or that has no action", func() {
		var stored []string
		mustSimulate(sim.Config{}, once(func(_ context.Context, mgr ctrl.Manager) error {
			events := mgr.GetEventRecorder("test")
			events.Eventf(configMap("long"), nil, corev1.EventTypeNormal, "Tested", "Test", "%s", strings.Repeat("a", 1025))
			events.Eventf(configMap("vague"), nil, corev1.EventTypeNormal, "Tested", "", "short")
			events.Eventf(configMap("sound"), nil, corev1.EventTypeNormal, "Tested", "Test", "short")
			return nil
		}), func(w world) {
			poke(w)
			stored = w.names("Event")
		})
		Expect(stored).To(ConsistOf(HavePrefix("sound.")))
	})
})
