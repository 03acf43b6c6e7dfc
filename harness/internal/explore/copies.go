package explore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/vary"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/sim/kube"
)

// copiesPerRun is how many copies one run creates. Starting the operator costs more than the copies do.
const copiesPerRun = 8

// addCopies makes a scenario create the nth set of copies of its resources, each with one change to its spec. Successive
// sets go through every possible change, since random choice would need several times as many runs to cover them.
func (e *editor) addCopies(seed int64, n int, edited *scenario.Scenario) bool {
	f := e.branchPoints[0]
	for _, other := range e.branchPoints {
		if len(other.resources) > len(f.resources) {
			f = other
		}
	}
	copies := variants(kube.NewStream(seed, "variants"), f.resources)
	if len(copies) == 0 {
		return false
	}
	sets := (len(copies) + copiesPerRun - 1) / copiesPerRun
	// Each pass through the changes uses different values.
	r := kube.NewStream(seed, fmt.Sprint("variants ", n/sets))
	copies = variants(r, f.resources)
	r.Shuffle(len(copies), func(i, j int) { copies[i], copies[j] = copies[j], copies[i] })
	copies = copies[n%sets*copiesPerRun:]
	copies = copies[:min(len(copies), copiesPerRun)]

	t := f.newDraft(r, edited)
	t.at += time.Minute
	for i := range copies {
		copies[i].rename(i)
		t.add(scenario.Step{Apply: copies[i].manifest})
	}
	t.at += max(f.done, 5*time.Minute)
	for i := range slices.Backward(copies) {
		t.remove(&copies[i])
	}
	t.finish(edited)
	return true
}

func variants(r *rand.Rand, resources []resource) (all []resource) {
	for _, original := range resources {
		if spec, ok := original.manifest.Object["spec"].(map[string]any); ok && original.schema != nil {
			for _, changed := range vary.Each(r, spec, original.schema) {
				variant := original
				variant.manifest = &scenario.Manifest{Unstructured: *original.manifest.DeepCopy()}
				variant.manifest.Object["spec"] = changed
				all = append(all, variant)
			}
		}
	}
	return all
}
