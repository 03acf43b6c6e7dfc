package scenario_test

import (
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

type catalog struct{ scheme *runtime.Scheme }

func newCatalog() catalog {
	GinkgoHelper()
	scheme := runtime.NewScheme()
	Expect(corev1.AddToScheme(scheme)).To(Succeed())
	Expect(appsv1.AddToScheme(scheme)).To(Succeed())
	Expect(policyv1.AddToScheme(scheme)).To(Succeed())
	return catalog{scheme}
}

func (c catalog) Scheme() *runtime.Scheme { return c.scheme }
func (c catalog) Mapper() meta.RESTMapper { return testrestmapper.TestOnlyStaticRESTMapper(c.scheme) }
func (catalog) Kinds() []schema.GroupVersionKind {
	core := corev1.SchemeGroupVersion.WithKind
	return []schema.GroupVersionKind{
		{Group: "a.test", Version: "v1", Kind: "Pod"}, {Group: "a.test", Version: "v1", Kind: "Widget"}, {Group: "b.test", Version: "v1", Kind: "Widget"},
		core("ConfigMap"), core("Namespace"), core("Node"), core("Pod"), appsv1.SchemeGroupVersion.WithKind("Deployment"),
		kube.BudgetKind.WithVersion("v1"),
	}
}

var _ = Describe("Checks", func() {
	var store *kube.Store
	BeforeEach(func() { store = &kube.Store{} })
	put := func(name string, phase corev1.PodPhase) {
		store.Put(kube.Key{Kind: kube.PodKind, Namespace: "default", Name: name},
			&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Status: corev1.PodStatus{Phase: phase}})
	}
	compile := func(name, cel string) *check.Check {
		GinkgoHelper()
		c, err := check.Compile(scenario.Check{Kind: "Pod", Name: name, CEL: cel}, newCatalog(), nil)
		Expect(err).NotTo(HaveOccurred())
		return c
	}
	holds := func(c *check.Check) bool { holds, _ := c.Eval(store); return holds }

	It("is false while its object is absent or lacks the field, and follows changes", func() {
		c := compile("a", `object.status.phase != "Pending"`)
		Expect(holds(c)).To(BeFalse())
		Expect(c.Broken()).To(Succeed())
		put("a", "")
		Expect(holds(c)).To(BeFalse())
		put("a", corev1.PodRunning)
		Expect(holds(c)).To(BeTrue())
		put("a", corev1.PodPending)
		Expect(holds(c)).To(BeFalse())
		Expect(c.Broken()).To(Succeed())
		Expect(c.Concerns(kube.Key{Kind: kube.PodKind, Namespace: "default", Name: "a"})).To(BeTrue())
		Expect(c.Concerns(kube.Key{Kind: kube.PodKind, Namespace: "other", Name: "a"})).To(BeFalse())
	})

	It("is broken by a misspelt field, even if the list was once empty", func() {
		c := compile("", `objects.all(p, p.status.phaze == "Running")`)
		Expect(holds(c)).To(BeTrue())
		put("a", corev1.PodRunning)
		Expect(holds(c)).To(BeFalse())
		Expect(c.Broken()).To(MatchError(ContainSubstring("phaze")))
	})

	It("is broken by an evaluation that costs too much", func() {
		c := compile("", `objects.all(a, objects.all(b, objects.all(c, a.metadata.?uid.orValue("") == "")))`)
		put("a", "")
		Expect(holds(c)).To(BeTrue())
		for i := range 100 {
			put(strconv.Itoa(i), "")
		}
		Expect(holds(c)).To(BeFalse())
		Expect(c.Broken()).To(MatchError(ContainSubstring("limit")))
	})

	It("accepts the example of every field", func() { Expect(check.Scenario(parse(everything()), newCatalog())).To(Succeed()) })

	DescribeTable("finds what only a catalog shows", func(action, want string) {
		Expect(check.Scenario(parse(head+"steps:\n- at: 1s\n  "+action), newCatalog())).To(MatchError("s.yaml:" + want))
	},
		Entry(nil, "watchBreak:\n    kind: pods", `9: steps[0].watchBreak.kind: unknown kind "pods"; did you mean "Pod"?`),
		Entry(nil, "watchBreak: {kind: Deployment.app}", `8: steps[0].watchBreak.kind: unknown kind "Deployment.app"; did you mean "Deployment.apps"?`),
		Entry(nil, "watchBreak: {kind: Widget}", `8: steps[0].watchBreak.kind: kind "Widget" is ambiguous; write Widget.a.test or Widget.b.test`),
		Entry(nil, "delete: {kind: Node, namespace: a, name: worker-0}", "8: steps[0].delete.namespace: a Node has no namespace"),
		Entry(nil, "apply: {apiVersion: v1, kind: Deployment, metadata: {name: a}}", `8: steps[0].apply.apiVersion: Deployment is not served as "v1"; did you mean "apps/v1"?`),
		Entry(nil, "apply: {apiVersion: v1, kind: Pod, metadata: {name: a},\n    spec: {containers: [{imag: a}]}}",
			`9: steps[0].apply.spec.containers[0].imag: unknown field "imag" in a Pod; did you mean "image"?`),
	)
})
