package plan_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/quorate-dev/quorate/harness/internal/cli"
	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/harness/internal/manifest"
	"github.com/quorate-dev/quorate/harness/internal/plan"
	"github.com/quorate-dev/quorate/internal/commandtest"
	"github.com/quorate-dev/quorate/scenarios"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	clusterFile = "testdata/cluster.yaml"
	rolloutFile = "testdata/rollout.yaml"
)

// TestMain lets a campaign start this binary as its worker.
func TestMain(m *testing.M) { commandtest.Main(m, scenarios.Operators()...) }

func TestPlan(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Plan")
}

var loadCore = sync.OnceValues(func() (*engine.Subject, error) {
	registry, err := engine.NewRegistry(scenarios.Operators()...)
	if err != nil {
		return nil, err
	}
	return registry.Subject("core")
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func createAll(api kube.API, objects []*unstructured.Unstructured) error {
	for _, obj := range objects {
		kind := obj.GroupVersionKind()
		mapping, err := api.Mapper().RESTMapping(kind.GroupKind())
		if err != nil {
			return err
		}
		if mapping.Scope.Name() == meta.RESTScopeNameNamespace && obj.GetNamespace() == "" {
			obj.SetNamespace("default")
		}
		if _, err := api.Do(&kube.Request{Verb: kube.Create, Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName(), Object: obj}); err != nil {
			return err
		}
	}
	return nil
}

// settle returns all that a simulated cluster holds once it has made these manifests run.
func settle(ctx context.Context, manifests []byte) (all []client.Object, err error) {
	core, err := loadCore()
	if err != nil {
		return nil, err
	}
	objects, err := manifest.Read("manifests", manifests)
	if err != nil {
		return nil, err
	}
	start := time.Date(2030, time.January, 7, 12, 0, 0, 0, time.UTC) // A Monday.
	err = sim.Run(ctx, sim.Config{Catalog: core.Loaded.Catalog, Seed: 7, Start: start}, func(c sim.Cluster) error {
		if err := createAll(c, objects); err != nil {
			return err
		}
		err := c.RunUntil(c.Now().Add(10*time.Minute), nil)
		for _, kind := range c.Kinds() {
			all = append(all, c.List(kind.GroupKind(), "", nil)...)
		}
		return err
	})
	return all, err
}

// listOf prints objects as kubectl does, leaving out some kinds.
func listOf(objects []client.Object, without ...string) ([]byte, error) {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o client.Object) bool { return slices.Contains(without, kube.KeyOf(o).Kind.Kind) })
	return yaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects})
}

func file(content []byte) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), "file.yaml")
	Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
	return path
}

func text(content string) string { return file([]byte(content)) }

type answer struct {
	plan.Plan
	status      cli.Status
	output, out string
}

func quorate(ctx context.Context, args ...string) answer {
	GinkgoHelper()
	var output bytes.Buffer
	a := answer{out: GinkgoT().TempDir()}
	a.status = cli.Execute(ctx, slices.Concat([]string{"quorate"}, args, []string{"--out", a.out}), &output, &output, scenarios.Operators()...)
	a.output = output.String()
	GinkgoWriter.Print(a.output)
	if data, err := os.ReadFile(filepath.Join(a.out, "plan.json")); err == nil {
		Expect(json.Unmarshal(data, &a.Plan)).To(Succeed())
		for _, h := range a.Hazards {
			Expect(a.Remedies).To(HaveKey(h.Kind))
		}
	}
	return a
}

// about lists what the hazards of a kind are chiefly about.
func (a answer) about(kind string) (objects []string) {
	for _, h := range a.Hazards {
		if h.Kind == kind {
			objects = append(objects, append(h.Objects, h.Message)[0])
		}
	}
	return objects
}

func (a answer) order() (nodes []string) {
	for _, visit := range a.Order {
		nodes = append(nodes, visit.Node)
	}
	return nodes
}
