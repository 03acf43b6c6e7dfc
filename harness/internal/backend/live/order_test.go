package live_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/sim/kube"
)

// perform runs an operator that does one thing, under a fault if one is given.
func perform(injection kube.Injection, act func(context.Context, client.Client) error) (events []string, told error) {
	GinkgoHelper()
	result := make(chan error, 1)
	s := newSession(func(ctx context.Context, mgr manager.Manager) error {
		result <- act(ctx, mgr.GetClient())
		return nil
	})
	var done bool
	Expect(s.run(func() {
		s.Intercept(func(*kube.Request) kube.Injection { return injection })
		s.Start(0)
		for range 1200 {
			if done = len(result) > 0; done {
				return
			}
			s.idle(tick)
		}
	})).To(Succeed())
	Expect(done).To(BeTrue())
	for _, e := range s.ordered {
		switch e := e.(type) {
		case *kube.Change:
			if e.Actor == kube.ActorController {
				events = append(events, fmt.Sprintf("%d changes %s", e.Call, e.Key.Kind.Kind))
			}
		case *kube.Call:
			events = append(events, fmt.Sprintf("%d committed=%t", e.Request.Call, e.Committed))
		}
	}
	return events, <-result
}

func guardedPod(ctx context.Context, allowed int32) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: named("member"), Spec: corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "c", Image: "i"}}}}
	Expect(admin.Create(ctx, pod)).To(Succeed())
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	Expect(admin.Status().Update(ctx, pod)).To(Succeed())
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: named("budget"), Spec: policyv1.PodDisruptionBudgetSpec{
		Selector: &metav1.LabelSelector{}, MaxUnavailable: new(intstr.FromInt32(1)),
	}}
	Expect(admin.Create(ctx, budget)).To(Succeed())
	budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, DisruptionsAllowed: allowed, CurrentHealthy: 1, ExpectedPods: 1}
	Expect(admin.Status().Update(ctx, budget)).To(Succeed())
	return pod
}

var _ = Describe("The ordered stream", func() {
	timeout := apierrors.NewTimeoutError("injected", 0)

	DescribeTable("gives an eviction its changes", func(ctx context.Context, allowed int, uid string, injection kube.Injection, answer, changes OmegaMatcher) {
		pod, eviction := guardedPod(ctx, int32(allowed)), &policyv1.Eviction{}
		if uid != "" {
			eviction.DeleteOptions = metav1.NewPreconditionDeleteOptions(uid)
		}
		events, told := perform(injection, func(ctx context.Context, c client.Client) error {
			return c.SubResource("eviction").Create(ctx, pod, eviction)
		})
		Expect(told).To(answer)
		Expect(events).To(changes)
	},
		Entry("when it succeeds", 1, "", kube.Injection{}, Succeed(),
			HaveExactElements("1 changes PodDisruptionBudget", "1 changes Pod", "1 changes Pod", "1 committed=true")),
		Entry("when its reply is lost", 1, "", kube.Injection{Err: timeout, LostReply: true}, Satisfy(apierrors.IsTimeout),
			HaveExactElements("1 changes PodDisruptionBudget", "1 changes Pod", "1 changes Pod", "1 committed=true")),
		Entry("when it spends the budget on the wrong UID", 1, "another", kube.Injection{}, Satisfy(apierrors.IsConflict),
			HaveExactElements("1 changes PodDisruptionBudget", "1 committed=true")),
		Entry("but none when the budget refuses", 0, "", kube.Injection{}, Satisfy(apierrors.IsTooManyRequests),
			HaveExactElements("1 committed=false")),
		Entry("and none when a fault refuses", 1, "", kube.Injection{Err: timeout}, Satisfy(apierrors.IsTimeout),
			HaveExactElements("1 committed=false")),
	)

	It("tells the writes that changed something from those that did not", func() {
		obj := configMap("a", "1")
		obj.Finalizers = []string{"example.test/hold"}
		release := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
		events, told := perform(kube.Injection{}, func(ctx context.Context, c client.Client) error {
			for _, err := range []error{
				c.Create(ctx, obj), c.Update(ctx, obj), c.Delete(ctx, obj, client.DryRunAll),
				c.Delete(ctx, obj), c.Delete(ctx, obj), c.Patch(ctx, obj, release),
			} {
				if err != nil {
					return err
				}
			}
			return nil
		})
		Expect(told).To(Succeed())
		Expect(events).To(HaveExactElements("1 changes ConfigMap", "1 committed=true", "2 committed=false", "3 committed=false",
			"4 changes ConfigMap", "4 committed=true", "5 committed=false", "6 changes ConfigMap", "6 committed=true"))
	})

	It("sees the calls of an operator that loads its own kubeconfig", func() {
		events, told := perform(kube.Injection{}, func(ctx context.Context, _ client.Client) error {
			_, err := kubernetes.NewForConfigOrDie(ctrl.GetConfigOrDie()).CoreV1().ConfigMaps(namespace).Create(ctx, configMap("a", "1"), metav1.CreateOptions{})
			return err
		})
		Expect(told).To(Succeed())
		Expect(events).To(HaveExactElements("1 changes ConfigMap", "1 committed=true"))
	})

	It("merges kinds by revision, and starts each reconcile after the change that it saw", func(ctx context.Context) {
		s := newMirror()
		Expect(s.run(func() {
			s.Start(0)
			var outsider sync.WaitGroup
			outsider.Go(func() {
				for i := range 40 {
					_ = admin.Create(ctx, &corev1.ServiceAccount{ObjectMeta: named("other-" + strconv.Itoa(i))})
				}
			})
			for i := range 20 {
				s.do(kube.Create, configMap(strconv.Itoa(i), "1"))
			}
			s.until(func() bool {
				return len(s.List(kube.SecretKind, namespace, nil)) == 20 &&
					len(s.List(corev1.SchemeGroupVersion.WithKind("ServiceAccount").GroupKind(), namespace, nil)) == 40
			})
			outsider.Wait()
		})).To(Succeed())

		Expect(slices.IsSortedFunc(s.ordered, func(a, b kube.Event) int { return a.When().At.Compare(b.When().At) })).To(BeTrue())
		var revision uint64
		exists, started, actors := map[kube.Key]bool{}, map[int64]bool{}, map[string]int{}
		for _, e := range s.ordered {
			switch e := e.(type) {
			case *kube.Change:
				Expect(e.Revision).To(BeNumerically(">=", revision))
				if revision, exists[e.Key] = e.Revision, true; e.Key.Namespace == namespace {
					actors[e.Key.Kind.Kind+" by "+e.Actor]++
					Expect(started[e.Reconcile]).To(Equal(e.Actor == kube.ActorController))
				}
			case *kube.ReconcileStart:
				started[e.ID] = true
				Expect(exists).To(HaveKey(keyOf(e.Request.Name)))
			}
		}
		Expect(actors).To(Equal(map[string]int{"ConfigMap by scenario": 20, "Secret by controller": 20, "ServiceAccount by kubernetes": 40}))
	})
})
