package invariant

import (
	"reflect"
	"slices"

	"github.com/quorate-dev/quorate/harness/scenario"
)

// HasFuzzedValues reports whether an optional step gives an object a spec that the scenario's author did not write.
func HasFuzzedValues(s *scenario.Scenario) bool {
	written := slices.Clone(s.Cluster.Objects)
	for _, step := range s.Steps {
		if step.Apply != nil && !step.Optional {
			written = append(written, *step.Apply)
		}
	}
	return slices.ContainsFunc(s.Steps, func(step scenario.Step) bool {
		return step.Optional && (step.Patch != nil || step.Apply != nil && !slices.ContainsFunc(written, func(m scenario.Manifest) bool {
			return reflect.DeepEqual(m.Object["spec"], step.Apply.Object["spec"])
		}))
	})
}
