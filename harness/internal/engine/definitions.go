package engine

import (
	"slices"

	"github.com/quorate-dev/quorate/harness/internal/check"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// emitCRDs adds the operator's own CRDs to the run's events if an expectation is about CRDs.
// They are left out otherwise, since they would be most of a trace.
func (r *run) emitCRDs() {
	aboutCRDs := func(e scenario.Expectation) bool {
		c := e.Check()
		if c == nil {
			return false
		}
		kind, _ := check.ResolveKind(r.cluster, c.Kind)
		return kind.GroupKind() == kube.DefinitionKind
	}
	if !slices.ContainsFunc(r.Scenario.Expect, aboutCRDs) {
		return
	}
	for _, crd := range r.cluster.List(kube.DefinitionKind, "", nil) {
		r.cluster.Emit(&kube.Change{Verb: kube.Create, Key: kube.KeyOf(crd), New: crd, Revision: kube.RevisionOf(crd)})
	}
}
