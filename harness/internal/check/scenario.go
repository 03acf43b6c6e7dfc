package check

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/internal/definition"
	"github.com/quorate-dev/quorate/harness/internal/document"
	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Scenario reports the mistakes that take a catalog to find: unknown kinds, namespaces on cluster-scoped kinds, and fields that a
// manifest's Go type does not have. It also accepts the incomplete scenarios that a failed Load returns.
func Scenario(s *scenario.Scenario, catalog kube.Catalog) error {
	catalog = definition.Foresee(catalog, s)
	v := &validator{scenario: s, catalog: catalog, kinds: catalog.Kinds()}
	for i := range s.Cluster.Objects {
		// A dump may hold kinds and fields that are not served, which loading leaves out.
		if m := &s.Cluster.Objects[i]; !dump.Holds(&m.Unstructured) {
			v.manifest(fmt.Sprintf("cluster.objects[%d]", i), m)
		}
	}
	for i := range s.Steps {
		v.step(fmt.Sprintf("steps[%d].", i), &s.Steps[i])
	}
	for i, e := range s.Expect {
		path := fmt.Sprintf("expect[%d].", i)
		v.check(path+"always", e.Always)
		v.check(path+"never", e.Never)
		v.check(path+"eventually", e.Eventually)
		v.check(path+"atEnd", e.AtEnd)
	}
	for i, ignore := range s.Sweep.Ignore {
		v.kind(fmt.Sprintf("sweep.ignore[%d]", i), ignore.Kind, ignore.Namespace)
	}
	return v.problems.Err()
}

type validator struct {
	scenario *scenario.Scenario
	catalog  kube.Catalog
	kinds    []schema.GroupVersionKind
	problems document.Problems
}

func (v *validator) problem(path, format string, args ...any) {
	v.problems.Add(v.scenario.Locate(path), "%s: %s", path, fmt.Sprintf(format, args...))
}

func (v *validator) step(path string, step *scenario.Step) {
	v.check(path+"when", step.When)
	if path += step.Action(); step.Apply != nil {
		v.manifest(path, step.Apply)
	}
	outline := step.Outline()
	v.kind(path, outline.Kind, outline.Namespace)
}

func (v *validator) check(path string, c *scenario.Check) {
	if c == nil {
		return
	}
	v.kind(path, c.Kind, c.Namespace)
	if kind, err := resolve(v.kinds, c.Kind); err == nil && kube.IsNodeLease(kube.Key{Kind: kind.GroupKind(), Namespace: c.Namespace}) && strings.Contains(c.CEL, "renewTime") {
		v.problem(path+".cel", "a check cannot follow the renewTime of a node's Lease, since renewals are not recorded")
	}
}

func (v *validator) kind(path, name, namespace string) {
	if name == "" {
		return
	}
	if kind, err := resolve(v.kinds, name); err != nil {
		v.problem(path+".kind", "%v", err)
	} else if namespace != "" && !Namespaced(v.catalog, kind) {
		v.problem(path+".namespace", "a %s has no namespace", kind.Kind)
	}
}
