package live_test

import (
	"context"
	"errors"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/quorate-dev/quorate/sim/kube"
)

const tick = 50 * time.Millisecond

// newMirror is an operator that logs each ConfigMap's value and makes a Secret of its name.
func newMirror() *session {
	s := newSession(func(_ context.Context, mgr manager.Manager) error {
		filter := predicate.NewPredicateFuncs(func(obj client.Object) bool {
			if obj.GetName() == "breaks-predicate" {
				panic("in a predicate")
			}
			return true
		})
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WithEventFilter(filter).
			Complete(reconcile.AsReconciler(mgr.GetClient(), mirror{mgr.GetClient()}))
	})
	own := map[string]cache.Config{namespace: {}}
	s.operator.Wiring.Options = func(o *manager.Options) { o.Cache.DefaultNamespaces = own }
	return s
}

type mirror struct{ client.Client }

func (m mirror) Reconcile(ctx context.Context, obj *corev1.ConfigMap) (reconcile.Result, error) {
	if obj.Name == "breaks-reconcile" {
		panic("in a reconcile")
	}
	ctrl.LoggerFrom(ctx).Info("saw", "value", obj.Data["value"])
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: obj.Namespace, Name: obj.Name}}
	return reconcile.Result{}, client.IgnoreAlreadyExists(m.Create(ctx, secret))
}

// saw lists the values that the mirror has logged.
func (s *session) saw() (values []string) {
	for _, line := range only[*kube.Log](s.live) {
		if line.Message == "saw" {
			values = append(values, line.Fields[len(line.Fields)-1])
		}
	}
	return slices.Compact(values)
}

func (s *session) untilSeen(value string) {
	GinkgoHelper()
	s.until(func() bool { return slices.Contains(s.saw(), value) })
}

var _ = Describe("The controller", func() {
	DescribeTable("sees nothing under a fault on its watch, and then catches up", func(inject func(*session, func()) func()) {
		s := newMirror()
		Expect(s.run(func() {
			s.Start(0)
			s.do(kube.Create, configMap("a", "1"))
			s.untilSeen("1")
			var tookEffect bool
			heal := inject(s, func() { tookEffect = true })
			s.do(kube.Update, configMap("a", "2"))
			s.until(func() bool { return tookEffect })
			s.idle(5 * tick)
			Expect(s.saw()).To(HaveExactElements("1"))
			heal()
			s.untilSeen("2")
		})).To(Succeed())
	},
		Entry("a lag", func(s *session, onEffect func()) func() { return s.Lag(kube.ConfigMapKind, time.Hour, onEffect) }),
		Entry("a break", func(s *session, onEffect func()) func() { return s.BreakWatch(kube.ConfigMapKind, onEffect) }),
	)

	It("gets late events while a lag lasts, and is not touched by faults on other kinds", func() {
		s := newMirror()
		Expect(s.run(func() {
			s.Lag(kube.ConfigMapKind, 4*tick, func() {})
			s.BreakWatch(kube.PodKind, func() { Fail("a fault on pods took effect") })
			s.Start(0)
			s.do(kube.Create, configMap("a", "1"))
			s.untilSeen("1")
			s.do(kube.Update, configMap("a", "2"))
			s.untilSeen("2")
		})).To(Succeed())
	})

	It("restarts on an older view, whose reads are marked stale", func() {
		s := newMirror()
		Expect(s.run(func() {
			s.do(kube.Create, configMap("a", "old"))
			then := s.Now()
			s.idle(20 * tick)
			s.do(kube.Update, configMap("a", "new"))
			s.Start(s.Now().Sub(then) - 10*tick)
			s.untilSeen("new")
			Expect(s.saw()).To(HaveExactElements("old", "new"))
		})).To(Succeed())
		reads := only[*kube.CacheRead](s.ordered)
		Expect(reads[0].Stale).To(HaveExactElements(HaveField("Key", keyOf("a"))))
		Expect(reads[len(reads)-1].Stale).To(BeEmpty())
	})

	It("makes no call after a crash, and starts afresh", func() {
		s := newMirror()
		Expect(s.run(func() {
			var asked bool
			heal := s.Intercept(func(*kube.Request) kube.Injection {
				asked = true
				return kube.Injection{Delay: 4 * tick}
			})
			s.do(kube.Create, configMap("a", "1"))
			s.Start(0)
			s.until(func() bool { return asked })
			s.Stop()
			s.idle(10 * tick)
			Expect(s.List(kube.SecretKind, namespace, nil)).To(BeEmpty())
			Expect(only[*kube.ReconcileEnd](s.live)).To(BeEmpty())
			heal()
			s.Start(0)
			s.until(func() bool { return len(s.List(kube.SecretKind, namespace, nil)) == 1 })
		})).To(Succeed())
		Expect(only[*kube.ControllerState](s.ordered)).To(HaveExactElements(HaveField("Up", true), HaveField("Up", false), HaveField("Up", true)))
	})

	It("reports a panic in a reconcile, and dies of one in a predicate", func() {
		s := newMirror()
		Expect(s.run(func() {
			s.Start(0)
			s.do(kube.Create, configMap("breaks-reconcile", ""))
			s.until(func() bool { return len(only[*kube.ReconcileEnd](s.live)) > 0 })
			s.do(kube.Create, configMap("breaks-predicate", ""))
			s.until(func() bool { return len(only[*kube.ControllerState](s.live)) == 2 })
		})).To(Succeed())
		Expect(only[*kube.ReconcileEnd](s.ordered)[0].Panic).To(Equal("in a reconcile"))
		Expect(only[*kube.ControllerState](s.ordered)[1].Panic).To(Equal("in a predicate"))
	})

	It("leaves the run without a verdict if it cannot be set up", func() {
		s := newSession(func(context.Context, manager.Manager) error { return errors.New("no licence") })
		Expect(s.run(func() {
			s.Start(0)
			_ = s.RunUntil(s.Now().Add(time.Minute), nil)
		})).To(MatchError(ContainSubstring("no licence")))
	})

	It("leaves the run without a verdict if it has never got through Setup when the faults are over", func() {
		s := newSession(func(context.Context, manager.Manager) error { return errors.New("no licence") })
		Expect(s.run(func() {
			s.Lag(kube.PodKind, tick, func() {})()
			s.Start(0)
		})).To(MatchError(ContainSubstring("could not start again, with no fault left: in Setup: no licence")))
	})

	It("serves a webhook that reads through the client while the scenario waits for it", func() {
		s := newSession(func(_ context.Context, mgr manager.Manager) error {
			mgr.GetWebhookServer().Register("/judge", &admission.Webhook{Handler: admission.HandlerFunc(func(ctx context.Context, r admission.Request) admission.Response {
				var policy corev1.ConfigMap
				if err := mgr.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: "policy"}, &policy); err != nil {
					return admission.Errored(500, err)
				}
				return admission.Denied(policy.Data["value"])
			})})
			return nil
		})
		config := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: namespace}, Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "judge.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig:      admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Name: "operator", Path: new("/judge")}},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
			}},
		}}}
		s.operator.Validating = append(s.operator.Validating, config)
		Expect(s.run(func() {
			s.Start(0)
			s.do(kube.Create, configMap("policy", "no secrets here"))
			Expect(s.Do(request(kube.Create, &corev1.Secret{ObjectMeta: named("a")}))).Error().To(MatchError(ContainSubstring("no secrets here")))
		})).To(Succeed())
	})
})
