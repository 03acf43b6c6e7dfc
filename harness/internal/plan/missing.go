package plan

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/sim/kube"
)

// missing says in sentences what the dump may lack that could stop a rollout.
// An ordinary dump looks the same whether a cluster has none of a kind, or nobody asked for it.
func (in *Input) missing(opts *Options) []string {
	var gaps []string
	lacks := func(kind schema.GroupKind) bool {
		return len(in.dump.Reader().List(kind, "", nil)) == 0 && !in.dump.Listed(kind)
	}
	const remedy = "Take it again with `kubectl quorate dump`, or pass %s if the cluster has none."
	if lacks(kube.PodKind) && !opts.NoPods {
		gaps = append(gaps, fmt.Sprintf("The dump has no pods. "+remedy, "--no-pods"))
	}
	switch {
	case len(in.dropped) > 0:
		gaps = append(gaps, fmt.Sprintf("Budgets were left out since only policy/v1 is served: %d, of which the first is %s. Take the dump with that version.",
			len(in.dropped), in.dropped[0]))
	case lacks(kube.BudgetKind) && !opts.NoBudgets:
		gaps = append(gaps, fmt.Sprintf("The dump has no PodDisruptionBudgets. "+remedy, "--no-budgets"))
	}
	for _, kind := range in.subject.Loaded.Catalog.Kinds() {
		if kind.Group == in.subject.Plugin.Rehearsal.Kind.Group && in.dump.Refused(kind.GroupKind()) && lacks(kind.GroupKind()) {
			gaps = append(gaps, fmt.Sprintf("Whoever took the dump was not allowed to list the kind %s. Take it again as someone who is.", kind.Kind))
		}
	}
	return gaps
}
