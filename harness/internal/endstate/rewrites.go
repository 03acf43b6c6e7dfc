package endstate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// generatedValues follows what the controller writes into Secrets and ConfigMaps.
type generatedValues struct {
	// first is the first value of each entry. If that differs among the clean runs, it is taken to be generated.
	first    map[entry]string
	rewrites []rewrite
}

type entry struct {
	key  kube.Key
	name string
}

type rewrite struct {
	entry
	commit
}

func dataOf(obj client.Object) map[string]string {
	switch o := obj.(type) {
	case *corev1.ConfigMap:
		return o.Data
	case *corev1.Secret:
		data := map[string]string{}
		for name, value := range o.Data {
			data[name] = string(value)
		}
		return data
	}
	return nil
}

// unixTime matches timestamps. They also differ among the clean runs, but writing a new one does no harm.
var unixTime = regexp.MustCompile(`\b(9\d{8}|1\d{9})(\d{3}){0,3}\b`)

func (h *History) noteValues(a commit) {
	if a.Actor != kube.ActorController || h.own.isOwnSecret(a.Key) {
		return
	}
	before, after := dataOf(a.Old), dataOf(a.New)
	plain := func(text string) string { return unixTime.ReplaceAllLiteralString(h.normalise(text), "<time>") }
	for _, name := range slices.Sorted(maps.Keys(after)) {
		at, value := entry{h.key(a.New), name}, plain(after[name])
		if _, known := h.values.first[at]; !known {
			h.values.first[at] = value
		}
		if before[name] != "" && plain(before[name]) != value {
			h.values.rewrites = append(h.values.rewrites, rewrite{at, a})
		}
	}
}

// mayBeGenerated reports whether an entry's first value differs in every clean run.
// With only one clean run, that is true of all its entries.
func (b *Baseline) mayBeGenerated(at entry) bool {
	seen := map[string]bool{}
	for _, clean := range b.clean[:b.sameTiming] {
		seen[clean.values.first[at]] = true
	}
	return len(seen) == b.sameTiming && !seen[""]
}

// rewrites finds the generated values, such as passwords, that the controller replaced more often than in the clean runs.
func (b *Baseline) rewrites(e *Ending) (found []difference) {
	within := func(rewrites []rewrite, at entry, s span) (n int) {
		for _, r := range rewrites {
			if r.entry == at && r.at >= s.from && r.at < s.till {
				n++
			}
		}
		return n
	}
	reported := map[entry]bool{}
	for i, r := range e.values.rewrites {
		path := "data." + r.name
		if !e.hasDiverged || r.at < e.diverged || reported[r.entry] || e.rules.coverField(r.Key, path) || !b.mayBeGenerated(r.entry) ||
			slices.ContainsFunc(b.clean, func(clean *Ending) bool {
				s := clean.spanOf(&e.timeline, r.moment)
				usual := within(clean.values.rewrites, r.entry, s)
				s.till = never
				// A configuration file holds more than the generated value, so one edit may rightly cause it to be written twice.
				return within(e.values.rewrites[:i+1], r.entry, s) <= usual || usual > 0 && strings.Contains(clean.values.first[r.entry], "\n")
			}) {
			continue
		}
		reported[r.entry] = true
		found = append(found, difference{
			key: r.key, by: r.Change, cause: "writes a generated value in a " + r.key.Kind.Kind + " again",
			message: fmt.Sprintf("The controller replaced the generated value %s of %s, which the run without faults kept.", path, r.key),
			lines:   []string{r.key.String(), "- " + path + " is kept", "+ " + path + " is written again"},
		})
	}
	return found
}
