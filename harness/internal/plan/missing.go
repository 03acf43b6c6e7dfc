package plan

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

const takeAgain = "Take the dump again with `kubectl quorate dump`"

// listingErrors matches the file in which a support bundle says that it lacks some nodes, pods or budgets.
var listingErrors = regexp.MustCompile(`^(nodes|pods|pod-?disruption-?budgets)-errors\.json$`)

// missing describes what the dump may lack that could stop a rollout. A plain kubectl dump looks the
// same whether the cluster has no objects of a kind or the kind was not listed.
func (in *Input) missing(opts *Options) []string {
	var gaps []string
	const remedy = takeAgain + ", or pass %s if the cluster has none."
	if in.lacks(kube.PodKind) && !opts.NoPods {
		gaps = append(gaps, fmt.Sprintf("The dump has no pods. "+remedy, "--no-pods"))
	}
	switch {
	case len(in.dropped) > 0:
		gaps = append(gaps, fmt.Sprintf("Budgets were left out since only policy/v1 is served: %d, of which the first is %s. Take the dump with that version.",
			len(in.dropped), in.dropped[0]))
	case in.lacks(kube.BudgetKind) && !opts.NoBudgets:
		gaps = append(gaps, fmt.Sprintf("The dump has no PodDisruptionBudgets. "+remedy, "--no-budgets"))
	}
	for _, gap := range in.gaps {
		gaps = append(gaps, gap+" "+takeAgain+".")
	}
	if i := slices.IndexFunc(in.skipped, func(name string) bool { return listingErrors.MatchString(filepath.Base(name)) }); i >= 0 {
		gaps = append(gaps, fmt.Sprintf("%s records that a listing failed. %s.", in.skipped[i], takeAgain))
	}
	return append(gaps, in.missingOwnKinds()...)
}

// namespaces names the Namespaces among the manifests.
func (in *Input) namespaces() (names []string) {
	for i := range in.others {
		if m := &in.others[i]; m.GroupVersionKind().GroupKind() == kube.NamespaceKind {
			names = append(names, m.GetName())
		}
	}
	return names
}

func (in *Input) lacks(kind schema.GroupKind) bool {
	return len(in.dump.Reader().List(kind, "", nil)) == 0 && !in.dump.Listed(kind)
}

// missingOwnKinds checks for the operator's own kinds, which plain kubectl lists only if it is told to.
func (in *Input) missingOwnKinds() (gaps []string) {
	rehearsal := in.subject.Plugin.Rehearsal
	for _, kind := range in.subject.Loaded.Catalog.Kinds() {
		if kind.Group == rehearsal.Kind.Group && in.dump.Refused(kind.GroupKind()) && in.lacks(kind.GroupKind()) {
			gaps = append(gaps, fmt.Sprintf("Whoever took the dump was not allowed to list the kind %s. Take it again as someone who is.", kind.Kind))
		}
	}
	given := slices.ContainsFunc(in.others, func(m scenario.Manifest) bool { return m.GroupVersionKind().Group == rehearsal.Kind.Group })
	unasked := len(gaps) == 0 && len(in.dumped) == 0 && !in.dump.Listed(rehearsal.Kind)
	if unasked && !given && rehearsal.Installed != nil && rehearsal.Installed(in.dump.Reader()) {
		gaps = append(gaps, fmt.Sprintf("The operator is installed, but the dump has no object of the group %s. %s.", rehearsal.Kind.Group, takeAgain))
	}
	return gaps
}
