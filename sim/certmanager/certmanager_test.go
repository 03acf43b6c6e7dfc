package certmanager_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/certmanager"
	"github.com/quorate-dev/quorate/sim/kube"
)

func TestCertManager(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "cert-manager")
}

var catalog = sync.OnceValue(func() *sim.Catalog { return must(sim.NewCatalog(scheme.Scheme, certmanager.CRDs())) })

// must panics, since a Ginkgo failure cannot be raised inside a bubble.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	must(0, obj.UnmarshalJSON(must(yaml.YAMLToJSON([]byte(text)))))
	return obj
}

func ours(kind, name, spec string) string {
	namespace := map[bool]string{true: "default"}[kind != "ClusterIssuer"]
	return fmt.Sprintf(`{apiVersion: cert-manager.io/v1, kind: %s, metadata: {namespace: %q, name: %s}, spec: {%s}}`, kind, namespace, name, spec)
}

func hooks(kind, annotation string) string {
	hook := `{name: %s.example.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: web}}}`
	return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, metadata: {name: hooks, annotations: {%s}}, webhooks: [`+hook+`, `+hook+`]}`,
		kind, annotation, "a", "b")
}

const fromWeb = "cert-manager.io/inject-ca-from: default/web"

var (
	selfSigned = ours("Issuer", "self", "selfSigned: {}")
	web        = ours("Certificate", "web", "secretName: web-tls, dnsNames: [web.default.svc], ipAddresses: [10.0.0.1], issuerRef: {name: self}")
	webSecret  = `{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: web-tls}}`
	validating = hooks("Validating", fromWeb)
	widgets    = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.test, annotations: {` + fromWeb + `}},
  spec: {group: example.test, scope: Cluster, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}],
    conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: web}}}}}}`
)

// A step changes the cluster or lets time pass.
type step func(sim.Cluster)

func call(verb kube.Verb, manifest, patch string) step {
	return func(c sim.Cluster) {
		obj := parse(manifest)
		r := &kube.Request{Verb: verb, Kind: obj.GroupVersionKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
		switch verb {
		case kube.Create:
			r.Object = obj
		case kube.Patch:
			r.PatchType, r.Patch = types.JSONPatchType, must(yaml.YAMLToJSON([]byte("["+patch+"]")))
		}
		must(c.Do(r))
	}
}

func create(manifests ...string) step {
	return func(c sim.Cluster) {
		for _, m := range manifests {
			call(kube.Create, m, "")(c)
		}
	}
}

func set(manifest, path, value string) step {
	return call(kube.Patch, manifest, fmt.Sprintf("{op: add, path: %s, value: %s}", path, value))
}

func wait(d time.Duration) step {
	return func(c sim.Cluster) { must(0, c.RunUntil(c.Now().Add(d), nil)) }
}

// state is the cluster a second after a step.
type state struct {
	kube.Store
	now   time.Time
	notes []string
}

// simulate starts the model after the first step. After each, it must have come to rest.
func simulate(seed int64, steps ...step) []*state {
	GinkgoHelper()
	var states []*state
	Expect(sim.Run(context.Background(), sim.Config{Catalog: catalog(), Seed: seed, NoModels: true}, func(c sim.Cluster) (failure error) {
		var notes []string
		var last time.Time
		c.Subscribe(func(*kube.Change) { last = c.Now() })
		for i, step := range steps {
			if step(c); i == 0 {
				certmanager.Start(c, c, func(err error) { failure = err }, func(note string) { notes = append(notes, note) })
			}
			if wait(2 * time.Second)(c); c.Now().Sub(last) < time.Second {
				return fmt.Errorf("still writing after step %d", i)
			}
			s := &state{now: c.Now(), notes: notes}
			for _, kind := range c.Kinds() {
				for _, obj := range c.List(kind.GroupKind(), "", nil) {
					s.Put(kube.KeyOf(obj), obj)
				}
			}
			states = append(states, s)
		}
		return failure
	})).To(Succeed())
	return states
}

func (s *state) secret(name string) *corev1.Secret {
	secret, _ := s.Get(kube.Key{Kind: kube.SecretKind, Namespace: "default", Name: name}).(*corev1.Secret)
	return secret
}

func (s *state) field(manifest string, path ...string) any {
	var value any = must(runtime.DefaultUnstructuredConverter.ToUnstructured(s.Get(kube.KeyOf(parse(manifest)))))
	for _, name := range path {
		if list, ok := value.([]any); ok {
			value = list[len(list)-1]
		}
		value = value.(map[string]any)[name]
	}
	return value
}

func (s *state) ready(manifest string) string {
	return fmt.Sprint(s.field(manifest, "status", "conditions", "status"), " ", s.field(manifest, "status", "conditions", "reason"))
}

// bundle returns that of the last webhook.
func (s *state) bundle(manifest string) []byte {
	path := []string{"webhooks"}
	if manifest == widgets {
		path = []string{"spec", "conversion", "webhook"}
	}
	text, _ := s.field(manifest, append(path, "clientConfig", "caBundle")...).(string)
	return must(base64.StdEncoding.DecodeString(text))
}

// handshake connects to a server that has the Secret web-tls.
func (s *state) handshake(name string, bundle []byte) error {
	data := s.secret("web-tls").Data
	pair, roots := must(tls.X509KeyPair(data["tls.crt"], data["tls.key"])), x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	listener := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{pair}}))
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_ = conn.(*tls.Conn).Handshake()
			conn.Close()
		}
	}()
	conn := must(net.Dial("tcp", listener.Addr().String()))
	defer conn.Close()
	return tls.Client(conn, &tls.Config{ServerName: name, RootCAs: roots, Time: func() time.Time { return s.now }}).Handshake()
}

var _ = Describe("The stand-in for cert-manager", func() {
	It("gives webhooks a certificate that their bundles accept, for its names only", func() {
		mutating := hooks("Mutating", fromWeb)
		s := simulate(1, create(validating, widgets, web), create(selfSigned, mutating))
		Expect(s[0].ready(web)).To(Equal("False DoesNotExist"))
		Expect(s[0].bundle(validating)).To(BeEmpty())

		Expect([]string{s[1].ready(web), s[1].ready(selfSigned)}).To(Equal([]string{"True Ready", "True IsReady"}))
		Expect(s[1].secret("web-tls").Type).To(Equal(corev1.SecretTypeTLS))
		for _, target := range []string{validating, mutating, widgets} {
			Expect(s[1].handshake("web.default.svc", s[1].bundle(target))).To(Succeed())
		}
		Expect(s[1].handshake("10.0.0.1", s[1].bundle(validating))).To(Succeed())
		Expect(s[1].handshake("db.default.svc", s[1].bundle(validating))).To(MatchError(ContainSubstring("not db.default.svc")))
		Expect(s[1].notes).To(BeEmpty())
	})

	It("makes the same Secret for the same seed only", func() {
		data := func(seed int64) map[string][]byte {
			return simulate(seed, create(selfSigned, web))[0].secret("web-tls").Data
		}
		first := data(1)
		Expect(data(1)).To(Equal(first))
		Expect(data(2)["tls.key"]).NotTo(Equal(first["tls.key"]))
	})

	DescribeTable("issues again, and injects the new authority", func(change step, name string) {
		s := simulate(1, create(selfSigned, web, validating), change)
		Expect(s[1].handshake(name, s[1].bundle(validating))).To(Succeed())
		Expect(s[1].handshake(name, s[0].bundle(validating))).NotTo(Succeed())
		Expect(s[1].field(web, "status", "revision")).To(BeEquivalentTo(2))
	},
		Entry("when the Secret is deleted", call(kube.Delete, webSecret, ""), "web.default.svc"),
		Entry("when its key is spoiled", set(webSecret, "/data/tls.key", "eA=="), "web.default.svc"),
		Entry("for a new name", set(web, "/spec/dnsNames/-", "db"), "db"),
		Entry("for a new subject", set(web, "/spec/subject", "{organizations: [zoo, ant]}"), "web.default.svc"),
		Entry("for new usages", set(web, "/spec/usages", "[server auth, client auth, signing]"), "web.default.svc"),
		Entry("for a new duration", set(web, "/spec/duration", "1h"), "web.default.svc"),
		Entry("two thirds through its life", wait(61*24*time.Hour), "web.default.svc"),
	)

	It("repairs a bundle and labels a Secret without issuing again", func() {
		s := simulate(1, create(selfSigned, web, validating), call(kube.Patch, validating, "{op: remove, path: /webhooks/1/clientConfig/caBundle}"),
			set(web, "/spec/secretTemplate", "{labels: {team: a}}"), wait(59*24*time.Hour))
		Expect(s[1].bundle(validating)).To(Equal(s[0].secret("web-tls").Data["ca.crt"]))
		Expect(s[2].secret("web-tls").Labels).To(HaveKeyWithValue("team", "a"))
		Expect(s[3].secret("web-tls").Data).To(Equal(s[0].secret("web-tls").Data))
	})

	It("keeps a key that must never rotate", func() {
		s := simulate(1, create(selfSigned, web), set(web, "/spec/privateKey", "{rotationPolicy: Never}"), set(web, "/spec/commonName", "web"))
		Expect(s[2].secret("web-tls").Data["tls.crt"]).NotTo(Equal(s[0].secret("web-tls").Data["tls.crt"]))
		Expect(s[2].secret("web-tls").Data["tls.key"]).To(Equal(s[0].secret("web-tls").Data["tls.key"]))
	})

	It("chains through CA issuers, and injects from a Secret that allows it", func() {
		direct := hooks("Validating", "cert-manager.io/inject-ca-from-secret: default/root")
		root := ours("Certificate", "root", "secretName: root, commonName: root, isCA: true, issuerRef: {kind: ClusterIssuer, name: top}")
		lower := ours("Issuer", "self", "ca: {secretName: middle}")
		s := simulate(1, create(direct, web, lower), create(root, ours("ClusterIssuer", "top", "selfSigned: {}"), ours("Issuer", "upper", "ca: {secretName: root}"),
			ours("Certificate", "middle", "secretName: middle, commonName: middle, isCA: true, issuerRef: {name: upper}"),
		), set(root, "/spec/secretTemplate", `{annotations: {cert-manager.io/allow-direct-injection: "true"}}`))
		Expect([]string{s[0].ready(lower), s[1].ready(lower)}).To(Equal([]string{"False ErrGetKeyPair", "True KeyPairVerified"}))
		Expect(s[1].bundle(direct)).To(BeEmpty())
		Expect(s[2].handshake("web.default.svc", s[2].bundle(direct))).To(Succeed())
		data := s[2].secret("web-tls").Data
		Expect(data["ca.crt"]).To(Equal(s[2].secret("root").Data["tls.crt"]))
		Expect(strings.Count(string(data["tls.crt"]), "BEGIN")).To(Equal(2))
	})

	It("lets only one Certificate keep a Secret", func() {
		otherOwner := ours("Certificate", "rival", "secretName: web-tls, commonName: rival, issuerRef: {name: self}")
		s := simulate(1, create(selfSigned, web), create(otherOwner), call(kube.Delete, web, ""))
		Expect([]string{s[1].ready(otherOwner), s[2].ready(otherOwner)}).To(Equal([]string{"False IncorrectCertificate", "True Ready"}))
	})

	DescribeTable("names what it does not model", func(spec, ready, note string) {
		c := ours("Certificate", "c", "secretName: c, "+spec)
		manifests := []string{selfSigned, c}
		if strings.Contains(spec, "acme") {
			manifests = append(manifests, ours("Issuer", "acme", "acme: {}"))
		}
		s := simulate(1, create(manifests...))[0]
		Expect(s.ready(c)).To(Equal(ready))
		Expect(s.secret("c") != nil).To(Equal(ready == "True Ready"))
		Expect(s.notes).To(ConsistOf(And(HavePrefix(kube.GapNote), ContainSubstring(note))))
	},
		Entry(nil, "commonName: c, issuerRef: {name: acme}", "False DoesNotExist", "only selfSigned and ca"),
		Entry(nil, "commonName: c, issuerRef: {name: self, group: example.test}", "False DoesNotExist", "only selfSigned and ca"),
		Entry(nil, "commonName: c, issuerRef: {name: self}, privateKey: {algorithm: RSA}", "True Ready", "Ed25519"),
		Entry(nil, "issuerRef: {name: self}", "False Invalid", "invalid Certificate"),
		Entry(nil, "ipAddresses: [nowhere], issuerRef: {name: self}", "False Invalid", "invalid Certificate"),
		Entry(nil, "dnsNames: [é], issuerRef: {name: self}", "False Invalid", "invalid Certificate"),
		Entry(nil, "commonName: c, duration: 1s, issuerRef: {name: self}", "False Invalid", "invalid Certificate"),
	)

	It("is needed by manifests that use cert-manager and do not bring it", func() {
		own := &unstructured.Unstructured{}
		own.SetGroupVersionKind(schema.GroupVersionKind{Group: kube.DefinitionKind.Group, Version: "v1", Kind: kube.DefinitionKind.Kind})
		own.SetName("certificates.cert-manager.io")
		needed := func(manifests ...*unstructured.Unstructured) bool { return certmanager.Needed(manifests) }
		Expect([]bool{needed(parse(web)), needed(parse(widgets)), needed(parse(webSecret)), needed(parse(web), own)}).To(Equal([]bool{true, true, false, false}))
	})
})
