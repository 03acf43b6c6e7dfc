package endstate

import (
	"regexp"
	"slices"

	"github.com/quorate-dev/quorate/sim/kube"
)

var (
	markPath = regexp.MustCompile(`^metadata\.(labels|annotations)`)
	number   = regexp.MustCompile(`^"\d+"$`)
)

// noteShed keeps the objects with generated names that the controller deletes.
func (h *History) noteShed(c *kube.Change, removes bool) {
	if removes && c.Actor == kube.ActorController && h.generated[c.Key.Name] != "" {
		h.shed = append(h.shed, c.Old)
	}
}

func (h *History) flattenShed(r rules) map[kube.Key][]fields {
	all := map[kube.Key][]fields{}
	for _, obj := range h.shed {
		skip, _ := r.of(kube.KeyOf(obj))
		all[h.key(obj)] = append(all[h.key(obj)], h.flatten(obj, skip))
	}
	return all
}

// recordsChoice reports whether a path holds an index that shows only which of several alike objects the controller deleted.
// That follows the order of its cache, which Go's small maps keep so often that all the clean runs may agree on it.
func recordsChoice(key kube.Key, at string, clean, faulty *Ending) bool {
	kept, got := values(clean.objects[key], at), values(faulty.objects[key], at)
	offered := slices.Concat(kept, values(clean.shed[key], at))
	isIndex := func(found []string) bool {
		return len(slices.Compact(slices.Clone(found))) == len(faulty.objects[key]) &&
			!slices.ContainsFunc(found, func(v string) bool { return !number.MatchString(v) || !slices.Contains(offered, v) })
	}
	// With one left, a number may as well be the generation that it was made from.
	return markPath.MatchString(at) && len(got) > 1 && len(faulty.shed[key]) > 0 && isIndex(kept) && isIndex(got)
}
