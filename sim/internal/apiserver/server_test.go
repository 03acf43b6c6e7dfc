package apiserver_test

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/kube"
)

var _ = Describe("The server", func() {
	var s *server
	BeforeEach(func() { s = newServer(Default, 1) })

	It("makes names and UIDs that depend on the seed, and not on other objects", func() {
		identity := func(seed int64, others int) string {
			s := newServer(Default, seed)
			for i := range others {
				s.create(newPod(fmt.Sprint("other-", i)))
			}
			pod := newPod("")
			pod.GenerateName = "web-"
			made := s.create(pod)
			return made.GetName() + string(made.GetUID())
		}
		Expect(identity(1, 0)).To(And(Equal(identity(1, 3)), Not(Equal(identity(2, 0)))))
	})

	It("gives a recreated object a new UID", func() {
		first := s.create(&corev1.ConfigMap{ObjectMeta: named("a")})
		s.must(s.request(kube.Delete, first))
		Expect(s.create(&corev1.ConfigMap{ObjectMeta: named("a")}).GetUID()).NotTo(Equal(first.GetUID()))
	})

	It("tells subscribers in order who changed what, once the reader shows it", func() {
		var seen []string
		for _, name := range []string{"first", "second"} {
			s.Subscribe(func(c *kube.Change) {
				seen = append(seen, fmt.Sprint(name, " ", c.Actor, " ", c.Verb, " ", c.Key, " ", s.Get(c.Key) == c.New, " ", c.At.Equal(s.Now())))
			})
		}
		Expect(s.create(newPod("a")).GetCreationTimestamp().Nanosecond()).To(BeZero())
		Expect(seen).To(Equal([]string{"first controller create Pod default/a true true", "second controller create Pod default/a true true"}))
	})

	It("edits neither a stored object nor the template that a pod shares", func() {
		template := s.create(&corev1.PodTemplate{ObjectMeta: named("t"), Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "c", Image: "i", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("1")}}}},
		}}}).(*corev1.PodTemplate)
		before := template.DeepCopy()
		pod := s.create(&corev1.Pod{ObjectMeta: named("a"), Spec: template.Template.Spec}).(*corev1.Pod)
		Expect(pod.Spec.Containers[0].Resources.Requests).To(HaveKey(corev1.ResourceCPU))
		Expect(template).To(Equal(before))

		stored := pod.DeepCopy()
		s.must(s.patch(pod, types.MergePatchType, `{"metadata":{"labels":{"x":"y"}},"spec":{"activeDeadlineSeconds":5}}`))
		s.must(s.patch(pod, types.StrategicMergePatchType, `{"spec":{"containers":[{"name":"c","image":"j"}]}}`))
		s.must(s.request(kube.Delete, pod))
		Expect(pod).To(Equal(stored))
	})

	It("pages through the list as it was, until the token expires", func() {
		for _, name := range []string{"a", "b", "c"} {
			s.create(newPod(name))
		}
		list := &kube.Request{Verb: kube.List, Kind: kube.PodKind.WithVersion("v1"), Limit: 2}
		first, err := s.Do(list)
		Expect(first.Items, err).To(HaveLen(2))
		s.create(newPod("d"))
		list.Continue = first.Continue
		Expect(s.Do(list)).To(And(HaveField("Items", ConsistOf(HaveField("Name", "c"))), HaveField("Revision", first.Revision)))
		s.clock.now = s.Now().Add(time.Hour)
		Expect(s.Do(list)).Error().To(Satisfy(apierrors.IsResourceExpired))
	})

	It("converts between versions through the hub", func() {
		stored := s.create(&oldTimer{ObjectMeta: named("a"), Minutes: 2})
		Expect(stored).To(HaveField("Spec.Seconds", int32(120)))
		Expect(s.Convert(stored, timerKind("v1"))).To(BeIdenticalTo(stored))
		stored = s.must(s.patch(&oldTimer{ObjectMeta: named("a")}, types.MergePatchType, `{"minutes":3}`))
		Expect(s.Convert(stored, timerKind("v1beta1"))).To(And(HaveField("Minutes", int32(3)), HaveField("Generation", int64(2))))
	})

	It("works out the owners at the first apply, however many writes came before", func() {
		cm := s.create(&corev1.ConfigMap{ObjectMeta: named("a"), Data: map[string]string{"first": "x"}})
		for i := range 50 {
			req := s.patch(cm, types.MergePatchType, fmt.Sprintf(`{"data":{"k%d":"x"}}`, i))
			req.Actor = "editor"
			Expect(s.must(req).GetManagedFields()).To(BeEmpty())
		}
		apply := func(key string) *kube.Request {
			req := s.patch(cm, types.ApplyPatchType, "{apiVersion: v1, kind: ConfigMap, data: {"+key+": mine}}")
			req.FieldManager = "applier"
			return req
		}
		Expect(s.Do(apply("first"))).Error().To(MatchError(ContainSubstring(`conflict with "controller"`)))
		Expect(s.Do(apply("k3"))).Error().To(MatchError(ContainSubstring(`conflict with "editor"`)))
		Expect(s.must(apply("free")).GetManagedFields()).To(And(HaveLen(3), HaveEach(HaveField("Time.Unix()", s.Now().Unix()))))
	})

	DescribeTable("meets a webhook whose operator is down",
		func(policy registrationv1.FailurePolicyType, want OmegaMatcher) {
			s.SetWebhooks(nil, []*registrationv1.ValidatingWebhookConfiguration{{Webhooks: []registrationv1.ValidatingWebhook{{
				Name: "pods.example.com", FailurePolicy: &policy,
				Rules: []registrationv1.RuleWithOperations{{
					Operations: []registrationv1.OperationType{registrationv1.Create},
					Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
				}},
			}}}}, func() http.Handler { return nil })
			s.create(&corev1.ConfigMap{ObjectMeta: named("a")})
			_, err := s.Do(s.request(kube.Create, newPod("a")))
			Expect(err).To(want)
		},
		Entry("by failing", registrationv1.Fail, MatchError(ContainSubstring(`failed calling webhook "pods.example.com"`))),
		Entry("by ignoring it", registrationv1.Ignore, Succeed()),
	)

	It("restores an object with what another server gave it", func() {
		pod := newPod("a")
		pod.UID, pod.Status.Phase = "given", corev1.PodRunning
		req := s.request(kube.Create, pod)
		req.Restore = true
		Expect(s.must(req)).To(And(HaveField("UID", types.UID("given")), HaveField("Status.Phase", corev1.PodRunning), HaveField("Generation", int64(1))))
	})

	It("never gives a new object the UID of a restored one, though both servers had the same seed", func() {
		dumped := newServer(Default, 1).create(&corev1.ConfigMap{ObjectMeta: named("a")})
		copied := &corev1.ConfigMap{ObjectMeta: named("a")}
		copied.UID = dumped.GetUID()
		restore := s.request(kube.Create, copied)
		restore.Restore = true
		s.must(restore)
		remove := s.request(kube.Delete, dumped)
		remove.Object = nil
		s.must(remove)
		Expect(s.create(&corev1.ConfigMap{ObjectMeta: named("a")}).GetUID()).NotTo(Equal(dumped.GetUID()))
	})

	It("lets its CRDs be read", func() {
		Expect(s.must(s.request(kube.Get, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("timers.example.com")}))).
			To(HaveField("Status.Conditions", ContainElement(HaveField("Type", apiextensionsv1.Established))))
	})

	It("keeps a change to a CRD from the other servers of its catalog", func() {
		other := &server{apiserver.New(s.Catalog, s.clock), s.clock, Default}
		s.must(s.patch(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("timers.example.com")}, types.JSONPatchType,
			`[{"op":"replace","path":"/spec/versions/0/served","value":false}]`))
		Expect(s.Do(s.request(kube.Create, &oldTimer{ObjectMeta: named("a")}))).Error().To(Satisfy(apierrors.IsNotFound))
		other.create(&oldTimer{ObjectMeta: named("a")})
		Expect(s.Mapper().RESTMapping(timerKind("").GroupKind(), "v1beta1")).Error().NotTo(HaveOccurred())
		s.Rediscover()
		Expect(s.Mapper().RESTMapping(timerKind("").GroupKind(), "v1beta1")).Error().To(HaveOccurred())
	})

	DescribeTable("fails loudly on",
		func(what string, call func() *kube.Request) {
			Expect(s.Do(call())).Error().To(And(Satisfy(kube.IsNotModelled), MatchError(ContainSubstring(what))))
		},
		Entry("an unknown subresource", "update Pod default/a (resize)", func() *kube.Request {
			req := s.request(kube.Update, newPod("a"))
			req.Subresource = "resize"
			return req
		}),
		Entry("a user's call about a default role", "not stored", func() *kube.Request {
			req := s.request(kube.Get, &rbacv1.ClusterRole{ObjectMeta: named("view")})
			req.User = kube.UserOf("default", "robot")
			return req
		}),
		Entry("a second CRD for one kind", "taken in its group", func() *kube.Request {
			crd := s.Get(kube.Key{Kind: kube.DefinitionKind, Name: "timers.example.com"}).(*apiextensionsv1.CustomResourceDefinition).DeepCopy()
			crd.Name, crd.Spec.Names.Plural, crd.ResourceVersion = "clocks.example.com", "clocks", ""
			return s.request(kube.Create, crd)
		}),
		Entry("a value that the operator's type cannot hold", "Timer a", func() *kube.Request {
			made := s.create(&timer{ObjectMeta: named("a")})
			return s.patch(made, types.MergePatchType, `{"spec":{"pause":"a while"}}`)
		}),
	)

	It("refuses a resource that etcd could not hold", func() {
		made := s.create(&timer{ObjectMeta: named("a")})
		Expect(s.Do(s.patch(made, types.MergePatchType, `{"spec":{"pause":"`+strings.Repeat("0", 2<<20)+`"}}`))).Error().To(MatchError("etcdserver: request is too large"))
	})
})
