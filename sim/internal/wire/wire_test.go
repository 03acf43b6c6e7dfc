package wire_test

import (
	"bytes"
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/kubectl/pkg/drain"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/internal/apiserver"
	"github.com/quorate-dev/quorate/sim/internal/wire"
	"github.com/quorate-dev/quorate/sim/kube"
)

// suiteT opens bubbles, which Ginkgo's own T cannot.
var suiteT *testing.T

func TestWire(t *testing.T) {
	suiteT = t
	RegisterFailHandler(Fail)
	RunSpecs(t, "Wire")
}

// backend is a server that remembers every change.
type backend struct {
	sync.Mutex
	api        *apiserver.Server
	log        []*kube.Change
	forgotten  uint64
	unmodelled []error
	random     *rand.Rand
}

func (*backend) Now() time.Time                     { return time.Now() }
func (*backend) After(time.Duration, func()) func() { panic("the API server sets no timers") }
func (b *backend) Rand(string) *rand.Rand           { return b.random }
func (b *backend) Unmodelled(err error)             { b.unmodelled = append(b.unmodelled, err) }

func (b *backend) Do(_ context.Context, req *kube.Request) (kube.Response, error) {
	b.Lock()
	defer b.Unlock()
	req.Actor = kube.ActorController
	return b.api.Do(req)
}

func (b *backend) Fill(ctx context.Context, req *kube.Request) (kube.Response, error) {
	return b.Do(ctx, req)
}

func (b *backend) Watch(_ context.Context, req *kube.Request, since uint64, deliver func(*kube.Change), _ func()) error {
	kind := req.Kind.GroupKind()
	b.Lock()
	defer b.Unlock()
	if since < b.forgotten {
		return apierrors.NewResourceExpired("too old")
	}
	offer := func(c *kube.Change) {
		if c.Key.Kind == kind && c.Revision > since {
			deliver(c)
		}
	}
	for _, c := range b.log {
		offer(c)
	}
	b.api.Subscribe(offer)
	return nil
}

type world struct {
	Gomega
	*backend
	ctx    context.Context
	config *rest.Config
	kube   *kubernetes.Clientset
}

func widgets(version string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "example.com", Version: version, Resource: "widgets"}
}

func widgetDefinition() *apiextensionsv1.CustomResourceDefinition {
	anything := &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}}
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
				{Name: "v1", Served: true, Storage: true, Schema: anything}, {Name: "v2", Served: true, Schema: anything},
			},
		},
	}
}

// inBubble runs a spec on virtual time, and reports its first failure outside the bubble.
func inBubble(media string, spec func(w *world)) {
	GinkgoHelper()
	cat, err := apiserver.NewCatalog(runtime.NewScheme(), []*apiextensionsv1.CustomResourceDefinition{widgetDefinition()})
	Expect(err).NotTo(HaveOccurred())
	var failure any
	synctest.Test(suiteT, func(*testing.T) {
		defer func() { failure = recover() }()
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		b := &backend{random: kube.NewStream(1, "")}
		b.api = apiserver.New(cat, b)
		b.api.Subscribe(func(c *kube.Change) { b.log = append(b.log, c) })
		config := &rest.Config{Host: "https://sim.invalid", Transport: wire.NewTransport(cat, b), QPS: -1}
		config.ContentType = media
		spec(&world{NewGomega(func(message string, _ ...int) { panic(message) }), b, ctx, config, kubernetes.NewForConfigOrDie(config)})
	})
	Expect(failure).To(BeNil())
}

func (w *world) addPod(name, node string) {
	w.Expect(w.kube.CoreV1().Pods("default").Create(w.ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "c", Image: "i"}}},
	}, metav1.CreateOptions{})).To(HaveField("Status.Phase", corev1.PodPending))
}

func (w *world) relabel(pod, app string) {
	patch := []byte(`{"metadata":{"labels":{"app":"` + app + `"}}}`)
	w.Expect(w.kube.CoreV1().Pods("default").Patch(w.ctx, pod, types.MergePatchType, patch, metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
}

var _ = DescribeTableSubtree("A client", func(media string) {
	It("writes, lists in pages, and gets the server's errors", func() {
		inBubble(media, func(w *world) {
			pods := w.kube.CoreV1().Pods("default")
			for _, name := range []string{"a", "b", "c"} {
				w.addPod(name, "n")
			}
			first, err := pods.List(w.ctx, metav1.ListOptions{Limit: 2})
			w.Expect(first.Items, err).To(HaveLen(2))
			w.Expect(pods.List(w.ctx, metav1.ListOptions{Continue: first.Continue})).To(HaveField("Items", ConsistOf(HaveField("Name", "c"))))
			w.relabel("a", "z")
			_, err = pods.Update(w.ctx, &first.Items[0], metav1.UpdateOptions{})
			w.Expect(err).To(Satisfy(apierrors.IsConflict))
			w.Expect(pods.Delete(w.ctx, "a", metav1.DeleteOptions{GracePeriodSeconds: new(int64(7))})).To(Succeed())
			w.Expect(pods.Get(w.ctx, "a", metav1.GetOptions{})).To(HaveField("DeletionGracePeriodSeconds", HaveValue(BeEquivalentTo(7))))
			w.Expect(pods.DeleteCollection(w.ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: "app=b"})).To(Succeed())
			_, err = pods.Get(w.ctx, "b", metav1.GetOptions{})
			w.Expect(err).To(MatchError(`pods "b" not found`))
			maps := w.kube.CoreV1().ConfigMaps("default")
			w.Expect(maps.Apply(w.ctx, applycorev1.ConfigMap("m", "default").WithData(map[string]string{"k": "v"}), metav1.ApplyOptions{FieldManager: "me"})).
				To(HaveField("ManagedFields", ConsistOf(HaveField("Manager", "me"))))
			w.Expect(maps.Delete(w.ctx, "m", metav1.DeleteOptions{})).To(Succeed())
		})
	})

	It("sees an object enter and leave a watch's selection, until the watch times out", func() {
		inBubble(media, func(w *world) {
			w.addPod("a", "n")
			events, err := w.kube.CoreV1().Pods("").Watch(w.ctx, metav1.ListOptions{LabelSelector: "app in (a,b)", TimeoutSeconds: new(int64(30))})
			w.Expect(err).NotTo(HaveOccurred())
			for _, app := range []string{"b", "other", "another", "a"} {
				w.relabel("a", app)
			}
			var seen []watch.EventType
			for event := range events.ResultChan() {
				seen = append(seen, event.Type)
			}
			w.Expect(seen).To(Equal([]watch.EventType{watch.Added, watch.Modified, watch.Deleted, watch.Added}))
		})
	})

	It("is told in the stream that its revision is too old", func() {
		inBubble(media, func(w *world) {
			w.forgotten = 3
			events, err := w.kube.CoreV1().Pods("").Watch(w.ctx, metav1.ListOptions{ResourceVersion: "2"})
			w.Expect(err).NotTo(HaveOccurred())
			w.Expect(apierrors.FromObject((<-events.ResultChan()).Object)).To(Satisfy(apierrors.IsResourceExpired))
			events.Stop()
		})
	})

	It("keeps an informer current", func() {
		inBubble(media, func(w *world) {
			w.addPod("a", "n")
			factory := informers.NewSharedInformerFactory(w.kube, 0)
			lister := factory.Core().V1().Pods().Lister().Pods("default")
			factory.Start(w.ctx.Done())
			factory.WaitForCacheSync(w.ctx.Done())
			w.relabel("a", "z")
			time.Sleep(time.Hour)
			w.Expect(lister.Get("a")).To(HaveField("Labels", HaveKeyWithValue("app", "z")))
		})
	})

	It("drains a node with kubectl's helper", func() {
		inBubble(media, func(w *world) {
			node, err := w.kube.CoreV1().Nodes().Create(w.ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}}, metav1.CreateOptions{})
			w.Expect(err).NotTo(HaveOccurred())
			w.addPod("here", "n")
			w.addPod("elsewhere", "m")
			helper := &drain.Helper{Ctx: w.ctx, Client: w.kube, Force: true, Timeout: time.Minute, Out: &bytes.Buffer{}, ErrOut: &bytes.Buffer{}}
			w.Expect(drain.RunCordonOrUncordon(helper, node, true)).To(Succeed())
			w.Expect(drain.RunNodeDrain(helper, "n")).To(Succeed())
			w.Expect(w.api.List(kube.PodKind, "", nil)).To(ConsistOf(HaveField("Name", "elsewhere")))
			w.Expect(w.log).To(ContainElement(HaveField("Subresource", "eviction")))
			w.Expect(w.api.List(kube.NodeKind, "", nil)).To(ConsistOf(HaveField("Spec.Unschedulable", true)))
		})
	})
}, Entry("of JSON", runtime.ContentTypeJSON), Entry("of protobuf", runtime.ContentTypeProtobuf))

var _ = Describe("The transport", func() {
	It("serves a custom kind at each version, to dynamic and metadata clients", func() {
		inBubble("", func(w *world) {
			loose := dynamic.NewForConfigOrDie(w.config)
			factory := dynamicinformer.NewDynamicSharedInformerFactory(loose, 0)
			lister := factory.ForResource(widgets("v1")).Lister()
			factory.Start(w.ctx.Done())
			factory.WaitForCacheSync(w.ctx.Done())
			widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v2", "kind": "Widget", "metadata": map[string]any{"name": "w"}}}
			w.Expect(loose.Resource(widgets("v2")).Namespace("default").Create(w.ctx, widget, metav1.CreateOptions{})).To(HaveField("GetAPIVersion()", "example.com/v2"))
			w.Expect(loose.Resource(widgets("v2")).List(w.ctx, metav1.ListOptions{})).To(HaveField("Items", HaveLen(1)))
			synctest.Wait()
			w.Expect(lister.Get("default/w")).To(HaveField("GetAPIVersion()", "example.com/v1"))
			w.Expect(metadata.NewForConfigOrDie(w.config).Resource(widgets("v2")).List(w.ctx, metav1.ListOptions{})).To(HaveField("Items", ConsistOf(HaveField("Name", "w"))))
		})
	})

	It("serves discovery", func() {
		inBubble("", func(w *world) {
			w.Expect(w.kube.Discovery().ServerVersion()).To(HaveField("Minor", "34"))
			w.Expect(w.kube.Discovery().ServerPreferredResources()).To(ContainElement(And(
				HaveField("GroupVersion", "example.com/v2"), HaveField("APIResources", HaveLen(1)))))
			w.Expect(w.kube.Discovery().ServerResourcesForGroupVersion("route.openshift.io/v1")).Error().To(Satisfy(apierrors.IsNotFound))
			c, err := client.New(w.config, client.Options{})
			w.Expect(err).NotTo(HaveOccurred())
			w.Expect(c.Get(w.ctx, client.ObjectKey{Name: "default"}, &corev1.Namespace{})).To(Succeed())
			w.Expect(w.unmodelled).To(BeEmpty())
		})
	})

	It("reports what it cannot serve", func() {
		inBubble("", func(w *world) {
			w.Expect(w.kube.CoreV1().Pods("default").GetLogs("a", &corev1.PodLogOptions{}).DoRaw(w.ctx)).Error().To(Satisfy(kube.IsNotModelled))
			w.Expect(w.unmodelled).To(ConsistOf(MatchError(ContainSubstring("GET /api/v1/namespaces/default/pods/a/log"))))
		})
	})
})
