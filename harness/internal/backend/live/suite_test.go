package live_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/harness/internal/controlplane"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestLive(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Live")
}

// One server is shared, and each spec has a namespace of its own.
var (
	plane     *controlplane.ControlPlane
	admin     client.Client
	namespace string
)

var _ = BeforeSuite(func(ctx context.Context) {
	var err error
	plane, err = controlplane.Start(ctx, controlplane.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(plane.Stop)
	admin, err = client.New(plane.Config, client.Options{})
	Expect(err).NotTo(HaveOccurred())
})

var _ = BeforeEach(func(ctx context.Context) {
	made := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "spec-"}}
	Expect(admin.Create(ctx, made)).To(Succeed())
	namespace = made.Name
})

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func configMap(name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(name), Data: map[string]string{"value": value}}
}

func keyOf(name string) kube.Key {
	return kube.Key{Kind: kube.ConfigMapKind, Namespace: namespace, Name: name}
}

// request is the scenario's call about an object.
func request(verb kube.Verb, obj client.Object) *kube.Request {
	kind, err := apiutil.GVKForObject(obj, scheme.Scheme)
	Expect(err).NotTo(HaveOccurred())
	return &kube.Request{
		Origin: kube.Origin{Actor: kube.ActorScenario}, Verb: verb, Kind: kind,
		Namespace: obj.GetNamespace(), Name: obj.GetName(), Object: obj,
	}
}

// session is a run, as a spec drives it.
type session struct {
	backend.Cluster
	operator      backend.Operator
	live, ordered []kube.Event
	notes         []string
	runtime       kube.Runtime
}

func newSession(setup func(context.Context, manager.Manager) error) *session {
	return &session{operator: backend.Operator{Scheme: scheme.Scheme, Wiring: kube.Wiring{Setup: setup}}}
}

func (s *session) run(drive func()) error {
	spec := &backend.Spec{
		Operator: &s.operator,
		Live:     func(e kube.Event) { s.live = append(s.live, e) },
		Ordered:  func(e kube.Event) { s.ordered = append(s.ordered, e) },
		Config:   sim.Config{Detailed: true, Note: func(text string) { s.notes = append(s.notes, text) }},
	}
	target := live.Target{Config: plane.Config, Dir: plane.Dir(), Egress: plane.Egress(), Machines: func(h live.Host) (kube.Machines, error) {
		s.runtime = h.Runtime()
		return nil, nil
	}}
	return live.Run(context.Background(), spec, target, func(c backend.Cluster) error {
		s.Cluster = c
		drive()
		return nil
	})
}

func (s *session) do(verb kube.Verb, obj client.Object) {
	GinkgoHelper()
	Expect(s.Do(request(verb, obj))).Error().NotTo(HaveOccurred())
}

func (s *session) until(done func() bool) {
	GinkgoHelper()
	Expect(s.RunUntil(s.Now().Add(time.Minute), done)).To(Succeed())
	Expect(done()).To(BeTrue(), "what the spec waited for")
}

func (s *session) idle(d time.Duration) {
	GinkgoHelper()
	Expect(s.RunUntil(s.Now().Add(d), nil)).To(Succeed())
}

func only[E kube.Event](events []kube.Event) (found []E) {
	for _, e := range events {
		if e, ok := e.(E); ok {
			found = append(found, e)
		}
	}
	return found
}
