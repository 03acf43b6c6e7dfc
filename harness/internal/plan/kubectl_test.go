package plan_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/core/admin"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/plan"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/internal/scrub"
	"github.com/quorate-dev/quorate/sim/kube"
)

// serve lists a world's objects on a loopback port, two to a page.
func serve(world kube.Reader, catalog kube.Catalog, forbidden ...string) client.Reader {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		resource := path.Base(r.URL.Path)
		kinds, _ := catalog.Mapper().KindsFor(schema.GroupVersionResource{Resource: resource})
		switch {
		case len(kinds) == 0:
			w.WriteHeader(http.StatusNotFound)
		case slices.Contains(forbidden, resource):
			w.WriteHeader(http.StatusForbidden)
		default:
			from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
			items, next := world.List(kinds[0].GroupKind(), "", nil)[from:], ""
			if len(items) > 2 {
				items, next = items[:2], strconv.Itoa(from+2)
			}
			_ = json.NewEncoder(w).Encode(map[string]any{
				"apiVersion": kinds[0].GroupVersion().String(), "kind": kinds[0].Kind + "List", "metadata": map[string]string{"continue": next}, "items": items,
			})
		}
	}))
	DeferCleanup(server.Close)
	return must(client.New(&rest.Config{Host: server.URL, QPS: -1}, client.Options{Mapper: catalog.Mapper()}))
}

var _ = Describe("kubectl quorate dump", Ordered, func() {
	var (
		core  *engine.Subject
		world *kube.Store
	)
	// The cluster has no budgets, and its rollout has done one node of three.
	BeforeAll(func(ctx context.Context) {
		core = must(loadCore())
		s := must(scenario.Load(scenarioFile("cluster: {nodes: [{name: w, count: 3}], files: [" + must(os.Getwd()) + "/" + privateFile + "]}")))[0]
		rollout := must(scenario.Load(scenarioFile("cluster: {files: [" + must(os.Getwd()) + "/" + privateRolloutFile + "]}")))[0].Cluster.Objects[0]
		s.Steps = []scenario.Step{{Apply: &rollout}}
		done := false
		world = must(engine.Run(ctx, engine.Request{Scenario: s, Subject: core, Done: func() bool { return done }, Observe: func(e kube.Event) {
			if c, ok := e.(*kube.Change); ok && c.Key.Kind == kube.NodeKind {
				done = done || must(nodestate.ReadRecord(c.New.(*corev1.Node), "kernel")).Revision == 1 && core.Plugin.Stage(c.New.(*corev1.Node)) == ""
			}
		}})).World
		Expect(done).To(BeTrue())
	})
	take := func(ctx context.Context, forbidden ...string) (*bytes.Buffer, error) {
		var (
			out      bytes.Buffer
			scrubber scrub.Scrubber
		)
		dump := admin.Dump{Namespace: v1alpha1.DefaultNamespace, Scrub: func(obj *unstructured.Unstructured) { scrubber.Object(obj); scrubber.Notes(obj) }}
		return &out, dump.Write(ctx, serve(world, core.Loaded.Catalog, forbidden...), &out)
	}
	rehearse := func(ctx context.Context, stdin *bytes.Buffer, more ...string) *plan.Plan {
		p, _, err := plan.Rehearse(ctx, must(plan.Read(core, stdin, append([]string{"-"}, more...)...)), plan.Options{})
		Expect(err).NotTo(HaveOccurred())
		return p
	}

	DescribeTable("holds no password, proves that there are no budgets, and keeps a finished node finished", func(ctx context.Context, more ...string) {
		dump := must(take(ctx))
		Expect(canary.FindAllString(dump.String(), -1)).To(BeEmpty())
		p := rehearse(ctx, dump, more...)
		Expect(p.Passed).To(BeTrue())
		Expect(p.IgnoredKinds).To(BeEmpty())
		Expect(answer{Plan: *p}.order()).To(Equal([]string{"w-1", "w-2"}))
	}, Entry("alone"), Entry("with the rollout's own manifest", privateRolloutFile))

	DescribeTable("records a kind that it may not list", func(ctx context.Context, resource, missing string) {
		dump, err := take(ctx, resource)
		Expect(err).To(MatchError(ContainSubstring(resource)))
		Expect(rehearse(ctx, dump).Missing).To(ConsistOf(ContainSubstring(missing)))
	}, Entry(nil, "poddisruptionbudgets", "no PodDisruptionBudgets"), Entry(nil, "quorums", "the kind Quorum"))
})
