package engine

import (
	"slices"
	"strings"

	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/dump"
	"github.com/quorate-dev/quorate/harness/scenario"
)

// dumpOf gathers the objects of a scenario that came from a real cluster. It is nil if there are none.
func (r *run) dumpOf(s *scenario.Scenario) (d *dump.Dump, err error) {
	var problems scenario.Problems
	isCopy := r.Subject.isInstalledOperator(s.Cluster.Objects)
	for i := range s.Cluster.Objects {
		if m := &s.Cluster.Objects[i]; dump.Holds(&m.Unstructured) {
			if d == nil {
				d = dump.New(r.Subject.Loaded.Catalog)
			}
			if isCopy(&m.Unstructured) {
				r.note("The dump's copy of the operator was left out. The operator was installed from the manifests in install instead.")
			} else if err := d.Add(m.DeepCopy()); err != nil {
				problems.Add(m.Pos, "%v", err)
			}
		}
	}
	if d != nil {
		d.Complete()
	}
	return d, problems.Err()
}

// refuseDump reports a dump on a real backend. There UIDs cannot be chosen, and controllers would act on a half-loaded dump.
func refuseDump(s *scenario.Scenario, backend string) scenario.Problems {
	i := slices.IndexFunc(s.Cluster.Objects, func(m scenario.Manifest) bool { return dump.Holds(&m.Unstructured) })
	if i < 0 || backend == simulated.Name {
		return nil
	}
	return scenario.Problems{{
		Pos:     s.Cluster.Objects[i].Pos,
		Message: "this object has a UID, a resourceVersion or a status, so it is from a dump of a cluster, and the " + backend + " backend cannot load one",
	}}
}

func (r *run) loadDump() error {
	if r.Dump == nil {
		return nil
	}
	for _, assumption := range r.Dump.Assumptions() {
		r.note(assumption)
	}
	if kinds := r.Dump.IgnoredKinds(); len(kinds) > 0 {
		r.note("These kinds in the dump were ignored: " + strings.Join(kinds, ", ") + ".")
	}
	if err := r.Dump.Load(r.cluster, r.cluster); err != nil {
		return writeError(r.Scenario.Cluster.Pos, "loading the dump", err)
	}
	return nil
}
