package judge_test

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/quorate-dev/quorate/harness/internal/judge"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestJudge(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Judge")
}

// catalog serves ConfigMaps.
type catalog struct{}

func (catalog) Scheme() *runtime.Scheme { return runtime.NewScheme() }

func (catalog) Kinds() []schema.GroupVersionKind {
	return []schema.GroupVersionKind{kube.ConfigMapKind.WithVersion("v1")}
}

func (c catalog) Mapper() meta.RESTMapper {
	m := meta.NewDefaultRESTMapper([]schema.GroupVersion{corev1.SchemeGroupVersion})
	m.Add(c.Kinds()[0], meta.RESTScopeNamespace)
	return m
}

// stream feeds a judge by hand.
type stream struct {
	*judge.Judge
	now        time.Time
	reconciles int64
	lanes      []judge.Lane
}

var others = kube.Origin{Actor: "kubelet"}

func newStream(s *scenario.Scenario, op *plugin.Operator) *stream {
	st := &stream{now: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
	var err error
	st.Judge, err = judge.New(judge.Config{
		Scenario: s, Operator: op, Catalog: catalog{},
		Lanes: func(l *judge.Lane) { st.lanes = append(st.lanes, *l) },
	})
	Expect(err).NotTo(HaveOccurred())
	return st
}

func (s *stream) emit(e kube.Event) {
	e.When().At = s.now
	s.Observe(e)
}

func (s *stream) zero()                { s.emit(&kube.TimeZero{}) }
func (s *stream) wait(d time.Duration) { s.now = s.now.Add(d) }
func (s *stream) end() judge.Findings  { return s.Finish(s.now) }

func (s *stream) begin() kube.Origin {
	s.reconciles++
	s.emit(&kube.ReconcileStart{ID: s.reconciles, Controller: "widgets", Request: reconcile.Request{NamespacedName: types.NamespacedName{Name: "w"}}})
	return kube.Origin{Actor: kube.ActorController, Reconcile: s.reconciles}
}

// reconcile runs f as one reconcile.
func (s *stream) reconcile(f func(kube.Origin)) {
	by := s.begin()
	f(by)
	s.emit(&kube.ReconcileEnd{ID: by.Reconcile})
}

func (s *stream) put(by kube.Origin, obj client.Object) {
	key := kube.KeyOf(obj)
	s.emit(&kube.Change{Origin: by, Key: key, Old: s.World().Get(key), New: obj})
}

func (s *stream) remove(by kube.Origin, obj client.Object) {
	key := kube.KeyOf(obj)
	s.emit(&kube.Change{Origin: by, Key: key, Old: s.World().Get(key)})
}

// edit changes the stored version of an object.
func edit[T client.Object](s *stream, by kube.Origin, obj T, f func(T)) {
	changed := s.World().Get(kube.KeyOf(obj)).DeepCopyObject().(T)
	f(changed)
	s.put(by, changed)
}

func (s *stream) fault(f kube.Fault, phases ...kube.FaultPhase) {
	for _, f.Phase = range phases {
		s.emit(new(f))
	}
}

func typed(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func node(i int) *corev1.Node {
	return &corev1.Node{
		TypeMeta: typed("Node"), ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", i)},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

func member(i int) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   typed("Pod"),
		ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: fmt.Sprint("zk-n", i), Labels: map[string]string{"app": "zk"}},
		Spec:       corev1.PodSpec{NodeName: node(i).Name},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

func configMap(name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{TypeMeta: typed("ConfigMap"), ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: name}, Data: data}
}

func violated(invariant, words string) OmegaMatcher {
	return HaveField("Violations", ConsistOf(And(HaveField("Invariant", invariant), HaveField("Message", ContainSubstring(words)))))
}

func passed() OmegaMatcher {
	return And(HaveField("Violations", BeEmpty()), HaveField("Inconclusive", BeEmpty()))
}

func tested(invariant string, was bool) OmegaMatcher {
	return HaveField("Coverage", ContainElement(trace.Coverage{Name: invariant, Tested: was}))
}
