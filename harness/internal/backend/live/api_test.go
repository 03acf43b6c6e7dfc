package live_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness/internal/backend/live"
	"github.com/quorate-dev/quorate/sim/kube"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

var _ = Describe("The API", Ordered, func() {
	var api *live.API
	var changes []*kube.Change

	BeforeAll(func() {
		var err error
		api, err = live.Connect(context.Background(), plane.Config, scheme.Scheme, 1)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(api.Close)
		api.Subscribe(func(c *kube.Change) {
			if c.Key.Namespace == namespace {
				changes = append(changes, c)
			}
		})
	})
	BeforeEach(func() { changes = nil })

	do := func(req *kube.Request) kube.Response {
		GinkgoHelper()
		response, err := api.Do(req)
		Expect(err).NotTo(HaveOccurred())
		return response
	}

	It("shows each write to the Reader and subscribers before it returns", func() {
		held := configMap("a", "1")
		held.Finalizers = []string{"example.test/hold"}
		created := do(request(kube.Create, held))
		Expect(created.Created).To(BeTrue())
		Expect(api.Get(keyOf("a"))).To(Equal(created.Object))

		do(request(kube.Delete, held))
		Expect(api.Get(keyOf("a")).GetDeletionTimestamp()).NotTo(BeNil())

		release := request(kube.Patch, held)
		release.PatchType, release.Patch = types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)
		last := do(release)
		Expect(api.Get(keyOf("a"))).To(BeNil())
		Expect(changes).To(HaveLen(3))
		Expect(changes[2].Old).To(BeIdenticalTo(changes[1].New))
		Expect(last.Revision).To(BeNumerically(">=", changes[2].Revision))
	})

	It("passes on selectors and paging", func() {
		for _, name := range []string{"a", "b", "c", "d"} {
			obj := configMap(name, "1")
			obj.Labels = map[string]string{"name": name}
			do(request(kube.Create, obj))
		}
		list := request(kube.List, configMap("", ""))
		list.Labels, _ = labels.Parse("name!=a")
		list.Fields, list.Limit = fields.OneTermNotEqualSelector("metadata.name", "b"), 1
		page := do(list)
		Expect(page.Items).To(HaveExactElements(HaveField("Name", "c")))
		list.Continue = page.Continue
		Expect(do(list).Items).To(HaveExactElements(HaveField("Name", "d")))

		list.Verb, list.Limit, list.Continue = kube.DeleteCollection, 0, ""
		do(list)
		Expect(api.List(kube.ConfigMapKind, namespace, nil)).To(HaveExactElements(HaveField("Name", "a"), HaveField("Name", "b")))
	})

	It("passes on dry runs, preconditions, field managers, force and validation", func() {
		do(request(kube.Create, configMap("a", "1")))
		remove := request(kube.Delete, configMap("a", ""))
		remove.DryRun = true
		do(remove)
		remove.DryRun, remove.Delete.Preconditions = false, metav1.NewUIDPreconditions("another")
		Expect(api.Do(remove)).Error().To(Satisfy(apierrors.IsConflict))

		apply := request(kube.Patch, configMap("a", ""))
		apply.PatchType, apply.FieldManager = types.ApplyPatchType, "rival"
		apply.Patch = []byte(`{"apiVersion":"v1","kind":"ConfigMap","data":{"value":"2"}}`)
		Expect(api.Do(apply)).Error().To(Satisfy(apierrors.IsConflict))
		apply.Force, apply.DryRun = true, true
		Expect(do(apply).Object.GetManagedFields()).To(ContainElement(HaveField("Manager", "rival")))

		strict := request(kube.Patch, configMap("a", ""))
		strict.PatchType, strict.Patch, strict.FieldValidation = types.MergePatchType, []byte(`{"typo":1}`), "Strict"
		Expect(api.Do(strict)).Error().To(MatchError(ContainSubstring(`unknown field "typo"`)))
		Expect(api.Sync(kube.ConfigMapKind)).To(Succeed())
		Expect(changes).To(HaveLen(1))
	})

	It("does not take a delete without a name for one of the collection", func() {
		do(request(kube.Create, configMap("a", "1")))
		Expect(api.Do(request(kube.Delete, configMap("", "")))).Error().To(Satisfy(apierrors.IsBadRequest))
	})

	It("runs timers in order, and not those that were cancelled", func() {
		var ran []string
		api.After(2*time.Millisecond, func() { ran = append(ran, "last") })
		api.After(-time.Second, func() { ran = append(ran, "first") })
		api.After(0, func() { ran = append(ran, "cancelled") })()
		Expect(api.RunUntil(api.Now().Add(time.Minute), func() bool { return len(ran) == 2 })).To(Succeed())
		Expect(ran).To(Equal([]string{"first", "last"}))
	})

	const expired = `{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired","message":"too old"}}`
	endFirstWatch := func(resource, lastWords string) *rest.Config {
		var cut atomic.Bool
		config := rest.CopyConfig(plane.Config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				if strings.HasSuffix(r.URL.Path, "/"+resource) && r.URL.Query().Has("watch") && !cut.Swap(true) {
					return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(lastWords))}, nil
				}
				return next.RoundTrip(r)
			})
		})
		return config
	}

	It("lists a new kind again if the server's cache began after the first list", func(ctx context.Context) {
		api, err := live.Connect(ctx, endFirstWatch("urns", expired), scheme.Scheme, 1)
		Expect(err).NotTo(HaveOccurred())
		defer api.Close()
		for _, manifest := range []string{
			`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: urns.example.test},
  spec: {group: example.test, scope: Cluster, names: {kind: Urn, plural: urns},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`,
			`{apiVersion: example.test/v1, kind: Urn, metadata: {name: a}}`,
		} {
			obj := &unstructured.Unstructured{}
			Expect(yaml.Unmarshal([]byte(manifest), obj)).To(Succeed())
			Expect(api.Do(request(kube.Create, obj))).Error().NotTo(HaveOccurred())
		}
	})

	DescribeTable("when a watch ends", func(ctx context.Context, lastWords string, outcome OmegaMatcher) {
		api, err := live.Connect(ctx, endFirstWatch("secrets", lastWords), scheme.Scheme, 1)
		if err == nil {
			defer api.Close()
			_, err = api.Do(request(kube.Create, &corev1.Secret{ObjectMeta: named("a")}))
		}
		Expect(err).To(outcome)
	},
		Entry("resumes it", "", Succeed()),
		Entry("fails if changes were lost", expired, MatchError(ContainSubstring("the record of Secret has a gap"))),
	)
})
