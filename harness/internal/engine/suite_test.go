package engine_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestEngine(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Engine")
}

// onConfigMaps is an operator that acts on each ConfigMap in the namespace "app", but for the one that Kubernetes puts there.
func onConfigMaps(act func(context.Context, client.Client, *corev1.ConfigMap) error) plugin.Operator {
	return plugin.Operator{Name: "toy", Setup: func(_ context.Context, mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			var cm corev1.ConfigMap
			if err := mgr.GetClient().Get(ctx, req.NamespacedName, &cm); err != nil || cm.Namespace != "app" || cm.Data == nil || cm.Name == "kube-root-ca.crt" {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			return ctrl.Result{}, act(ctx, mgr.GetClient(), &cm)
		}))
	}}
}

// mirror copies a ConfigMap's value onto the Secret of that name, as a label.
func mirror(ctx context.Context, c client.Client, cm *corev1.ConfigMap) error {
	return label(ctx, c, cm.Name, cm.Data["v"])
}

func label(ctx context.Context, c client.Client, name, value string) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "app", Name: name}}
	_, err := controllerutil.CreateOrPatch(ctx, c, secret, func() error {
		secret.Labels = map[string]string{"v": value}
		return nil
	})
	return err
}

const header = `apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: test}
duration: 10m
`

// base has three nodes, a quorum under a budget, and the ConfigMap app/a.
const base = `cluster:
  nodes: [{name: n, count: 3, labels: {role: db}}]
  quorums: [{name: db, namespace: app, members: 3, statefulSetOn: {role: db}}]
  objects:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: app}, data: {v: "0", old: x}}
    - {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db, namespace: app}, spec: {minAvailable: 2, selector: {matchLabels: {app: db}}}}
`

func request(op plugin.Operator, body string) (engine.Request, error) {
	registry, err := engine.NewRegistry(op)
	if err != nil {
		return engine.Request{}, err
	}
	subject, err := registry.Subject("")
	if err != nil {
		return engine.Request{}, err
	}
	scenarios, err := scenario.Parse("test.yaml", []byte(header+body))
	if err != nil {
		return engine.Request{}, err
	}
	return engine.Request{Scenario: scenarios[0], Subject: subject, Seed: 1}, nil
}

func mustRequest(op plugin.Operator, body string) engine.Request {
	GinkgoHelper()
	req, err := request(op, body)
	Expect(err).NotTo(HaveOccurred())
	return req
}

// played is a finished run with its events from time zero on.
type played struct {
	*engine.Outcome
	events []kube.Event
}

func play(op plugin.Operator, body string) played {
	GinkgoHelper()
	var p played
	req := mustRequest(op, body)
	req.Observe = func(e kube.Event) {
		if _, zero := e.(*kube.TimeZero); zero || p.events != nil {
			p.events = append(p.events, e)
		}
	}
	var err error
	p.Outcome, err = engine.Run(context.Background(), req)
	Expect(err).NotTo(HaveOccurred())
	return p
}

// seconds gives the times of the events of a type that match.
func seconds[E kube.Event](p played, match func(E) bool) []float64 {
	var times []float64
	for _, e := range p.events {
		if typed, ok := e.(E); ok && match(typed) {
			times = append(times, e.When().At.Sub(p.Zero).Seconds())
		}
	}
	return times
}

func (p played) secretWrites() []float64 {
	return seconds(p, func(c *kube.Change) bool { return c.Key.Kind == kube.SecretKind })
}

func (p played) healings() []float64 {
	return seconds(p, func(f *kube.Fault) bool { return f.Phase == kube.FaultHealed })
}

// about matches times, each to within half a second.
func about(times ...float64) OmegaMatcher {
	matchers := make([]OmegaMatcher, len(times))
	for i, t := range times {
		matchers[i] = BeNumerically("~", t, 0.5)
	}
	return HaveExactElements(matchers)
}
