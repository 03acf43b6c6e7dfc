package live_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/cert"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/lockstep"
	"github.com/quorate-dev/quorate/sim/pki"
	"github.com/quorate-dev/quorate/sim/stub"
	"github.com/quorate-dev/quorate/sim/supervise"
)

var puppet = sync.OnceValues(func() (string, error) {
	return lockstep.Build(context.Background(), lockstep.Program{Dir: "../../sandbox", Package: "./testdata/puppet", Ordinary: true}, func(int, int) {})
})

// newPuppetry is an operator that does what its arguments say. It may do anything to ConfigMaps, and exec in the pod db.
func newPuppetry(stubs ...stub.Stub) *session {
	GinkgoHelper()
	binary, err := puppet()
	Expect(err).NotTo(HaveOccurred())
	s := newSession(nil)
	s.operator.Binaries = &supervise.Binaries{
		Images: []supervise.Image{{Pattern: "puppet", Binary: binary}}, Stubs: stubs,
		Parts: []supervise.Part{{Key: keyOf("puppet"), Selector: labels.Everything()}},
	}
	ctx := context.Background()
	Expect(admin.Create(ctx, &rbacv1.Role{ObjectMeta: named("puppet"), Rules: []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"*"}},
		{APIGroups: []string{""}, Resources: []string{"pods/exec"}, ResourceNames: []string{"db"}, Verbs: []string{"create"}},
	}})).To(Succeed())
	Expect(admin.Create(ctx, &rbacv1.RoleBinding{
		ObjectMeta: named("puppet"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "puppet"},
		Subjects: []rbacv1.Subject{{Kind: "Group", Name: "system:serviceaccounts:" + namespace}},
	})).To(Succeed())
	return s
}

func user() string { return kube.UserOf(namespace, "puppet") }

func token(text string) kube.Mount {
	return kube.Mount{Path: "/token", Files: map[string]string{"token": text}}
}

func account() []kube.Mount { return []kube.Mount{token(pki.Token(map[string]string{"sub": user()}))} }

func url(resource string) string {
	return "https://kubernetes.default/api/v1/namespaces/" + namespace + "/" + resource
}

func post(name string) string {
	return fmt.Sprintf(`post %s {"metadata":{"name":%q}}`, url("configmaps"), name)
}

var addresses int

// pod stands in for a kubelet, and makes a running pod.
func (s *session) pod(name, image string) *corev1.Pod {
	GinkgoHelper()
	pod := &corev1.Pod{ObjectMeta: named(name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: image}}}}
	s.do(kube.Create, pod)
	addresses++
	patch := request(kube.Patch, pod)
	patch.Subresource, patch.PatchType = "status", types.MergePatchType
	patch.Patch = fmt.Appendf(nil, `{"status":{"podIP":"10.128.0.%d","containerStatuses":[{"name":"main","state":{"running":{}}}]}}`, addresses)
	made, err := s.Do(patch)
	Expect(err).NotTo(HaveOccurred())
	return made.Object.(*corev1.Pod)
}

// expose makes a Service whose one endpoint is a pod.
func (s *session) expose(pod *corev1.Pod, port, target int32) {
	GinkgoHelper()
	s.do(kube.Create, &corev1.Service{ObjectMeta: named(pod.Name), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: port}}}})
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: named(pod.Name), AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{pod.Status.PodIP}}}, Ports: []discoveryv1.EndpointPort{{Port: &target}},
	}
	slice.Labels = map[string]string{discoveryv1.LabelServiceName: pod.Name}
	s.do(kube.Create, slice)
}

func (s *session) launch(pod *corev1.Pod, mounts []kube.Mount, orders ...string) kube.Container {
	return s.runtime.Start(&kube.Launch{Pod: pod, Container: &pod.Spec.Containers[0], IP: pod.Status.PodIP, Args: orders, Mounts: mounts, Exited: func(kube.Exit) {}})
}

// play runs a puppet to its end, and returns what it said.
func (s *session) play(name string, mounts []kube.Mount, orders ...string) []string {
	GinkgoHelper()
	s.launch(s.pod(name, "puppet"), mounts, orders...)
	s.until(func() bool {
		return slices.ContainsFunc(only[*kube.ProcessState](s.live), func(e *kube.ProcessState) bool { return e.Process == name && e.Phase == kube.ProcessExited })
	})
	return s.said(name)
}

func (s *session) said(process string) (lines []string) {
	for _, line := range only[*kube.Log](s.live) {
		if line.Process == process {
			lines = append(lines, line.Message+strings.Join(line.Fields, " "))
		}
	}
	return lines
}

func (s *session) untilSaid(process, text string) {
	GinkgoHelper()
	s.until(func() bool { return strings.Contains(strings.Join(s.said(process), "\n"), text) })
}

var _ = Describe("A binary", func() {
	It("calls the API as its account, under the server's RBAC and the scenario's faults", func() {
		s := newPuppetry()
		Expect(s.run(func() {
			s.Intercept(func(req *kube.Request) (in kube.Injection) {
				if req.Name == "faulted" {
					in.Err = apierrors.NewInternalError(errors.New("injected"))
				}
				return in
			})
			Expect(s.play("known", account(), post("made"), post("faulted"), "get "+url("secrets?watch=true"))).
				To(HaveExactElements(HavePrefix("post: 201"), HavePrefix("post: 500"), HavePrefix("get: 403")))
			Expect(s.play("tokenless", nil, post("no"))).To(HaveExactElements(HavePrefix("post: 403")))
			Expect(s.play("unknown", []kube.Mount{token("other")}, post("no"))).To(HaveExactElements(HavePrefix("post: 401")))
			Expect(s.List(kube.ConfigMapKind, namespace, nil)).To(HaveLen(1))
		})).To(Succeed())
		Expect(only[*kube.Change](s.ordered)).To(ContainElement(And(
			HaveField("Key", keyOf("made")), HaveField("Origin", kube.Origin{Actor: kube.ActorController, Reconcile: 1, Call: 1, Process: "known", User: user()}))))
		Expect(only[*kube.Denial](s.ordered)).To(HaveExactElements(
			HaveField("Access", kube.Access{User: user(), Verb: "watch", Resource: "secrets", Namespace: namespace}),
			HaveField("Access", kube.Access{User: kube.Anonymous, Verb: "create", Resource: "configmaps", Namespace: namespace})))
	})

	It("reaches stubs and its peers, and has all else refused and listed", func() {
		s := newPuppetry(stub.Stub{HTTP: &stub.HTTP{URL: "http://db:8080/ready", Body: "stubbed"}}, stub.Stub{HTTP: &stub.HTTP{URL: "https://known.test/", Body: "outside"}})
		Expect(s.run(func() {
			s.expose(s.pod("db", "database"), 8080, 8080)
			peer := s.pod("peer", "puppet")
			s.expose(peer, 80, 8080)
			s.launch(peer, nil, "listen :8080", "wait")
			s.untilSaid("peer", "listen: ok")
			Expect(s.play("main", account(), "listen :8080", "get http://127.0.0.1:8080/", "get http://peer/", "get http://db:8080/ready", "get https://known.test/",
				"get http://unknown.test/", "get http://203.0.113.200:81/", "post "+url("pods/db/exec?command=ls"), "post "+url("pods/peer/exec?command=ls"),
			)).To(HaveExactElements("listen: ok", "get: 200 I am main", "get: 200 I am peer", "get: 200 stubbed", "get: 200 outside",
				HaveSuffix("no such host"), HaveSuffix("connection refused"), Not(HavePrefix("post: 403")), HavePrefix("post: 403")))
		})).To(Succeed())
		Expect(s.notes).To(ContainElements(ContainSubstring("lookup of unknown.test"), ContainSubstring("connection to 203.0.113.200:81")))
		Expect(only[*kube.Denial](s.ordered)).To(HaveExactElements(And(HaveField("Access.Subresource", "exec"), HaveField("Access.Name", "peer"))))
	})

	DescribeTable("hears nothing of its watch under a fault, and then catches up", func(inject func(*session) func()) {
		s := newPuppetry()
		Expect(s.run(func() {
			s.launch(s.pod("main", "puppet"), account(), "follow "+url("configmaps?watch=true&resourceVersion=0"))
			s.until(func() bool { return len(only[*kube.Watch](s.live)) > 0 })
			heal := inject(s)
			s.do(kube.Create, configMap("news", ""))
			s.idle(10 * tick)
			Expect(s.said("main")).To(BeEmpty())
			heal()
			s.untilSaid("main", "news")
		})).To(Succeed())
	},
		Entry("a lag", func(s *session) func() { return s.Lag(kube.ConfigMapKind, 1000*tick, func() {}) }),
		Entry("a pause", func(s *session) func() { return s.Replicas().Leader().Pause() }),
		Entry("a cut link", func(s *session) func() { return s.Replicas().Leader().Isolate() }),
	)

	It("has a call held while it is cut off, and delivered on healing", func() {
		s := newPuppetry()
		Expect(s.run(func() {
			container := s.launch(s.pod("main", "puppet"), account(), "get "+url("configmaps"), "wait", "hostname", post("late"), "wait")
			s.untilSaid("main", "get: 200")
			heal := s.Replicas().Leader().Isolate()
			container.Terminate("the spec says so")
			s.untilSaid("main", "hostname")
			s.idle(10 * tick)
			Expect(s.Get(keyOf("late"))).To(BeNil())
			heal()
			s.untilSaid("main", "post: 201")
		})).To(Succeed())
	})

	It("fills its cache from an older view after a stale start", func() {
		s := newPuppetry()
		Expect(s.run(func() {
			s.do(kube.Create, configMap("a", "old"))
			then := s.Now()
			s.idle(20 * tick)
			s.do(kube.Update, configMap("a", "new"))
			s.Start(s.Now().Sub(then) - 10*tick)
			Expect(s.play("main", account(), "get "+url("configmaps?resourceVersion=0"), "get "+url("configmaps"))).
				To(HaveExactElements(ContainSubstring(`"value":"old"`), ContainSubstring(`"value":"new"`)))
		})).To(Succeed())
	})

	It("is probed, and is called as a webhook through its Service only with a certificate that the configuration trusts", func(ctx context.Context) {
		name := "hooks." + namespace + ".svc"
		chain, key, err := cert.GenerateSelfSignedCertKey(name, nil, nil)
		Expect(err).NotTo(HaveOccurred())
		config := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: namespace}, Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "judge.example.test", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			ClientConfig:      admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: namespace, Name: "hooks"}, CABundle: []byte(pki.Root())},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"secrets"}},
			}},
		}}}
		Expect(admin.Create(ctx, config)).To(Succeed())
		s := newPuppetry()
		untilRefused := func(reason string) {
			GinkgoHelper()
			Eventually(func() error {
				_, err := s.Do(request(kube.Create, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: "s"}}))
				return err
			}, 1200*tick, tick).Should(MatchError(ContainSubstring(reason)))
		}
		probe := func(container kube.Container, port int32) error {
			var found []error
			container.Probe(&corev1.Probe{TimeoutSeconds: 60, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(port)}}},
				func(err error) { found = append(found, err) })
			s.until(func() bool { return len(found) > 0 })
			return found[0]
		}
		Expect(s.run(func() {
			pod := s.pod("hooks", "puppet")
			s.expose(pod, 443, 9443)
			container := s.launch(pod, []kube.Mount{{Path: "/tls", Files: map[string]string{"tls.crt": string(chain), "tls.key": string(key)}}},
				"listen :8081", "listen 127.0.0.1:8082", "webhook :9443", "wait")
			s.untilSaid("hooks", "webhook: ok")
			Expect(probe(container, 8081)).To(Succeed())
			Expect(probe(container, 8082)).To(MatchError(ContainSubstring("connection refused")))

			untilRefused("certificate signed by unknown authority")
			config.Webhooks[0].ClientConfig.CABundle = chain
			Expect(admin.Update(ctx, config)).To(Succeed())
			untilRefused("status code 418")
			container.Kill("the spec says so")
			untilRefused("503 Service Unavailable")
		})).To(Succeed())
	})
})
