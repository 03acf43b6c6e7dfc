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

// crowdSize is how many copies one run makes. Starting the operator costs more than they do.
const crowdSize = 8

// crowd gives a story its nth set of copies, each with one change to its spec. The sets go through
// every change in turn, since chance would take several times as many runs to meet them all.
func (e *editor) crowd(seed int64, n int, story *scenario.Scenario) bool {
	f := e.forks[0]
	for _, other := range e.forks {
		if len(other.resources) > len(f.resources) {
			f = other
		}
	}
	copies := variants(kube.NewStream(seed, "variants"), f.resources)
	if len(copies) == 0 {
		return false
	}
	sets := (len(copies) + crowdSize - 1) / crowdSize
	// Each round has other values.
	r := kube.NewStream(seed, fmt.Sprint("variants ", n/sets))
	copies = variants(r, f.resources)
	r.Shuffle(len(copies), func(i, j int) { copies[i], copies[j] = copies[j], copies[i] })
	copies = copies[n%sets*crowdSize:]
	copies = copies[:min(len(copies), crowdSize)]

	t := f.tell(r, story)
	t.at += time.Minute
	for i := range copies {
		copies[i].rename(i)
		t.add(scenario.Step{Apply: copies[i].made})
	}
	t.at += max(f.done, 5*time.Minute)
	for i := range slices.Backward(copies) {
		t.remove(&copies[i])
	}
	t.end(story)
	return true
}

func variants(r *rand.Rand, resources []resource) (all []resource) {
	for _, original := range resources {
		if spec, ok := original.made.Object["spec"].(map[string]any); ok && original.schema != nil {
			for _, changed := range vary.Each(r, spec, original.schema) {
				variant := original
				variant.made = &scenario.Manifest{Unstructured: *original.made.DeepCopy()}
				variant.made.Object["spec"] = changed
				all = append(all, variant)
			}
		}
	}
	return all
}
